kind: channel
id: oru-to-fhir
description: Turns each lab report into a FHIR R4 transaction bundle
format: hl7
scriptVariables:
  patientSystem: https://grove.example.org/mrn
  reportSystem: https://grove.example.org/lab/report
  resultSystem: https://grove.example.org/lab/result
  timeZone: America/New_York # for a time that has no offset
source:
  connector: {type: mllp, port: "{v:results-port}"}
  next: [is-result]
nodes:
  - id: is-result
    type: condition
    rules:
      - {path: MSH-9.1, equals: ORU}
      - {path: MSH-9.2, equals: R01}
    pass: [each-report]

  - id: each-report
    type: mapping
    description: After this, a message has one patient and one report
    functions:
      - {type: split, path: OBR}
    next: [to-bundle]

  - id: to-bundle
    type: mapping
    functions:
      - {type: table, path: PID-8, table: fhir-genders, notFound: default, default: unknown}
      - {type: table, path: OBR-25, table: fhir-statuses, toColumn: report, notFound: error}
      - {type: table, path: OBX-11, table: fhir-statuses, toColumn: result, notFound: error}
      - type: script
        script: |
          const mrn = qie.evaluateTemplate('{s[required]:PID-3[@5=MR].1}');
          const order = qie.evaluateTemplate('{s[required]:OBR-3.1}');
          const collected = fhirDateTime(message.getValue('OBR-7.1'), timeZone);
          const notes = (path) => message.getAllValues(path).filter(Boolean);

          const patient = createIfNew({
            resourceType: 'Patient',
            identifier: [{ system: patientSystem, value: mrn }],
            name: [{ family: message.getValue('PID-5.1'), given: [message.getValue('PID-5.2')] }],
            gender: message.getValue('PID-8'),
            birthDate: fhirDateTime(message.getValue('PID-7.1').slice(0, 8)),
          });
          const subject = { reference: patient.fullUrl };

          const results = [];
          const timesSeen = new Map();
          for (let n = 1; n <= message.getCount('OBX'); n++) {
            const obx = `OBX[${n}]`;
            // A correction may leave results out, so a result goes by its code, not its position.
            const name = [order, message.getValue(`${obx}-3.1`), message.getValue(`${obx}-4`)];
            const key = name.filter(Boolean).join('-');
            timesSeen.set(key, (timesSeen.get(key) ?? 0) + 1);
            results.push(createOrUpdate({
              resourceType: 'Observation',
              identifier: [{ system: resultSystem, value: `${key}-${timesSeen.get(key)}` }],
              status: message.getValue(`${obx}-11`),
              code: fhirConcept(`${obx}-3`),
              subject,
              effectiveDateTime: fhirDateTime(message.getValue(`${obx}-14.1`), timeZone) || collected,
              ...fhirValue(obx),
              interpretation: notes(`${obx}-8.1`).map(fhirInterpretation),
              note: notes(`${obx}/NTE-3`).map((text) => ({ text })),
              referenceRange: [{ text: message.getValue(`${obx}-7`) }],
            }));
          }

          const report = createOrUpdate({
            resourceType: 'DiagnosticReport',
            identifier: [{ system: reportSystem, value: order }],
            status: message.getValue('OBR-25'),
            code: fhirConcept('OBR-4'),
            subject,
            effectiveDateTime: collected,
            result: results.map((entry) => ({ reference: entry.fullUrl })),
          });

          messageCache.setValue('order', order);
          message = fhirTransaction([patient, report, ...results]);
    next: [bundles]

  - id: bundles
    type: destination
    connector: {type: file, path: "{v:bundles-folder}/{mc:order}-{MESSAGE_ID}.json"}

samples:
  - id: two-reports
    description: Two reports, with a bound, a coded result and text
    body: |
      MSH|^~\&|LAB|GROVE|QUAYLINE|GROVE|20260714120000||ORU^R01^ORU_R01|L2|T|2.5.1
      PID|1||S77^^^STATE^PI~T1002^^^GROVE^MR||Birch^Test||198511|M
      OBR|1||F200|1988-5^C reactive protein^LN|||202607140930||||||||||||||||||P
      OBX|1|SN|1988-5^C reactive protein^LN||<^.5|mg/L^^UCUM|||||P
      OBR|2||F201|CULT^Throat culture^L|||20260713||||||||||||||||||C
      OBX|1|CWE|626-2^Throat culture^LN||260385009^Negative^SCT||||||C
      OBX|2|TX|NOTE^Comment^L||Swab \T\ culture~"Repeat" in a week||||||F
    expect:
      destinations:
        bundles:
          messages:
            - values:
                /entry/[]/resource/resourceType: [Patient, DiagnosticReport, Observation]
                /entry/[1]/resource/identifier/[1]/value: T1002
                /entry/[1]/resource/name/[1]/family: Birch
                /entry/[1]/resource/gender: male
                /entry/[1]/resource/birthDate: 1985-11
                /entry/[2]/resource/status: preliminary
                /entry/[2]/resource/effectiveDateTime: 2026-07-14T09:30:00-04:00
                /entry/[3]/resource/code/coding/[1]/system: http://loinc.org
                /entry/[3]/resource/valueQuantity/comparator: <
                /entry/[3]/resource/valueQuantity/value: 0.5
                /entry/[3]/resource/valueQuantity/code: mg/L
            - values:
                /entry/[]/resource/status: [corrected, corrected, final]
                /entry/[2]/resource/identifier/[1]/value: F201
                /entry/[3]/resource/valueCodeableConcept/coding/[1]/code: 260385009
                /entry/[4]/resource/valueString: "Swab & culture\n\"Repeat\" in a week"
  - id: scanned-report
    description: A PDF as a result, which the mapping does not cover
    body: |
      MSH|^~\&|LAB|GROVE|QUAYLINE|GROVE|20260714130000||ORU^R01^ORU_R01|L3|T|2.5.1
      PID|1||T1003^^^GROVE^MR||Cedar^Test||20010615|U
      OBR|1||F300|11502-2^Laboratory report^LN|||202607141000||||||||||||||||||F
      OBX|1|ED|11502-2^Laboratory report^LN||^AP^PDF^Base64^JVBERi0=||||||F
    expect:
      fails: {node: to-bundle, text: no mapping for the type ED}
  - id: order
    description: No result, so it is discarded
    body: MSH|^~\&|LAB|GROVE|QUAYLINE|GROVE|20260714140000||ORM^O01^ORM_O01|L4|T|2.5.1
    expect: {discarded: true}
