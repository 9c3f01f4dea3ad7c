kind: channel
id: claims-to-database
description: Writes each claim of an 837P file, and its service lines, to a database
format: x12
formatOptions: {splitBy: transaction}
source:
  connector: {type: file, path: "{v:claims-folder}"}
  next: [is-professional]
nodes:
  - id: is-professional
    type: condition
    rules:
      - {path: ST-1, equals: "837"}
      - {path: GS-8, startsWith: 005010X222}
    pass: [each-claim]

  - id: each-claim
    type: mapping
    description: After this, a message has one claim, under its own provider and subscriber
    functions:
      - {type: split, path: CLM}
    next: [check]

  - id: check
    type: mapping
    description: Reads all of the claim before any of it is written
    functions:
      - type: script
        description: Reads the service lines, which must add up to the claim's total
        script: |
          const lines = [];
          for (let number = 1; number <= message.getCount('LX'); number++) {
            const read = (path) => message.getValue(`LX[${number}]/${path}`);
            const [firstDay] = read('DTP[@1=472]-3').split('-'); // it may be a range
            if (!firstDay) message.error(`Line ${number} has no date of service`);
            const day = qie.formatDate('yyyy-MM-dd', firstDay);
            const [code, charge, units] = ['SV1-1.2', 'SV1-2', 'SV1-4'].map(read);
            lines.push({ number, day, code, charge, units });
          }
          messageCache.setValue('lines', lines);

          const cents = (amount) => Math.round(Number(amount) * 100);
          const total = lines.reduce((sum, line) => sum + cents(line.charge), 0);
          if (total !== cents(message.getValue('CLM-2'))) {
            message.error(`The lines add up to ${(total / 100).toFixed(2)}, which is not CLM02`);
          }
      - type: script
        description: A correction has its original's claim number, so the key is a hash of the text
        script: |
          const text = message.toString().replace(/[\r\n]/g, '');
          messageCache.setValue('fingerprint', qie.hash('SHA-256', text));

          // Only a patient who is not the subscriber has a name segment of their own.
          const patient = message.checkNodeExists('NM1[@1=QC]') ? 'NM1[@1=QC]' : 'NM1[@1=IL]';
          messageCache.setValue('family', message.getValue(`${patient}-3`));
          messageCache.setValue('given', message.getValue(`${patient}-4`));
    next: [store]

  - id: store
    type: mapping
    description: After a crash or an outage these run again, so each skips a row that is there
    functions:
      - type: database
        connection: billing
        query: |
          INSERT INTO claims (
            fingerprint, claim_number, frequency, billing_npi, payer_id, member_id,
            patient_family_name, patient_given_name, diagnosis, charge
          )
          SELECT
            {mc:fingerprint}, {CLM-1}, {CLM-5.3}, {NM1[@1=85]-9}, {NM1[@1=PR]-9}, {NM1[@1=IL]-9},
            {mc:family}, {mc:given}, {HI-1.2}, {CLM-2}
          WHERE NOT EXISTS (SELECT 1 FROM claims WHERE fingerprint = {mc:fingerprint})
      - type: script
        script: |
          const sql = `
            INSERT INTO claim_lines (
              fingerprint, line_number, procedure_code, service_date, units, charge
            )
            SELECT :fingerprint, :number, :code, :day, :units, :charge
            WHERE NOT EXISTS (
              SELECT 1 FROM claim_lines WHERE fingerprint = :fingerprint AND line_number = :number
            )`;
          const fingerprint = messageCache.getValue('fingerprint');
          for (const line of messageCache.getValue('lines')) {
            qie.doQuery('billing', sql, { fingerprint, ...line });
          }
    next: [stored]

  - id: stored
    type: destination
    description: Counts the claim as delivered. With no destination it would count as discarded
    connector: {type: discard}

samples:
  - id: unbalanced
    description: A claim whose line does not add up to its total, which is an error
    body: |
      ISA*00*          *00*          *ZZ*GROVE          *ZZ*EXAMPLEMUTUAL  *260315*0900*^*00501*000000102*0*T*:~
      GS*HC*GROVE*EXAMPLEMUTUAL*20260315*0900*102*X*005010X222A1~
      ST*837*0001*005010X222A1~
      BHT*0019*00*B102*20260315*0900*CH~
      NM1*41*2*GROVE CLINIC*****46*GROVE~
      PER*IC*BILLING*TE*5555550100~
      NM1*40*2*EXAMPLE MUTUAL*****46*P100~
      HL*1**20*1~
      NM1*85*2*GROVE CLINIC*****XX*1234567893~
      N3*1 EXAMPLE WAY~
      N4*EXAMPLETON*NY*000010000~
      REF*EI*000000000~
      HL*2*1*22*0~
      SBR*P*18*******CI~
      NM1*IL*1*CEDAR*TEST****MI*M1003~
      N3*4 EXAMPLE WAY~
      N4*EXAMPLETON*NY*00001~
      DMG*D8*20010615*U~
      NM1*PR*2*EXAMPLE MUTUAL*****PI*P100~
      CLM*V4*95***11:B:1*Y*A*Y*Y~
      HI*ABK:J029~
      LX*1~
      SV1*HC:99212*59*UN*1***1~
      DTP*472*D8*20260313~
      SE*23*0001~
      GE*1*102~
      IEA*1*000000102~
    expect:
      fails: {node: check, text: The lines add up to 59.00}
      connections:
        billing: {messages: []}
  - id: dependent
    description: A child's claim of two lines, under a parent's insurance
    body: |
      ISA*00*          *00*          *ZZ*GROVE          *ZZ*EXAMPLEMUTUAL  *260315*0900*^*00501*000000103*0*T*:~
      GS*HC*GROVE*EXAMPLEMUTUAL*20260315*0900*103*X*005010X222A1~
      ST*837*0001*005010X222A1~
      BHT*0019*00*B103*20260315*0900*CH~
      HL*1**20*1~
      NM1*85*2*GROVE CLINIC*****XX*1234567893~
      HL*2*1*22*1~
      NM1*IL*1*ALDER*TEST****MI*M1001~
      NM1*PR*2*EXAMPLE MUTUAL*****PI*P100~
      HL*3*2*23*0~
      NM1*QC*1*ALDER*JUNIOR~
      CLM*V5*80.5***11:B:1*Y*A*Y*Y~
      HI*ABK:J029~
      LX*1~
      SV1*HC:99212*59*UN*1***1~
      DTP*472*D8*20260313~
      LX*2~
      SV1*HC:87880*21.5*UN*2***1~
      DTP*472*RD8*20260312-20260313~
      SE*18*0001~
      GE*1*103~
      IEA*1*000000103~
    stubs:
      connections:
        billing: [{rows: []}]
    expect:
      destinations:
        stored: {values: {CLM-1: V5}}
      # The rows are the result here, so each statement's parameters are checked.
      connections:
        billing:
          messages:
            - values:
                /parameters/[2]: V5
                /parameters/[3]: 1
                /parameters/[4]: 1234567893
                /parameters/[5]: P100
                /parameters/[6]: M1001
                /parameters/[7]: ALDER
                /parameters/[8]: JUNIOR
                /parameters/[9]: J029
                /parameters/[10]: 80.5
            - values: {"/parameters/[3]": 99212, "/parameters/[4]": 2026-03-13, "/parameters/[6]": 59}
            - values: {"/parameters/[2]": 2, "/parameters/[4]": 2026-03-12, "/parameters/[5]": 2}
  - id: institutional
    description: An 837I, which is not for this channel
    body: |
      ISA*00*          *00*          *ZZ*GROVE          *ZZ*EXAMPLEMUTUAL  *260315*0900*^*00501*000000104*0*T*:~
      GS*HC*GROVE*EXAMPLEMUTUAL*20260315*0900*104*X*005010X223A2~
      ST*837*0001*005010X223A2~
      SE*2*0001~
      GE*1*104~
      IEA*1*000000104~
    expect: {discarded: true}
