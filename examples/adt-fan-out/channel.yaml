kind: channel
id: adt-fan-out
description: Sends registration's ADT feed to the lab and the pharmacy, each in its own ward codes
format: hl7
source:
  connector: {type: mllp, port: "{v:adt-port}"}
  next: [is-adt]
nodes:
  - id: is-adt
    type: condition
    rules:
      - {path: MSH-9.1, equals: ADT}
    pass: [redact]

  - id: redact
    type: mapping
    description: Neither receiver needs the social security number, the guarantor or the insurance
    functions:
      - {type: remove, path: PID-19}
      - {type: remove, path: GT1}
      - {type: remove, path: IN1}
      - {type: remove, path: IN2}
      - {type: remove, path: IN3}
    # Each branch gets its own copy. A failure in one does not stop the other.
    next: [for-lab, is-inpatient]

  - id: for-lab
    type: mapping
    functions:
      - {type: set, path: MSH-5, value: LAB}
      - {type: table, path: PV1-3.1, table: wards, toColumn: lab, notFound: default, default: OTHER}
      - {type: table, path: PV1-6.1, table: wards, toColumn: lab, notFound: default, default: OTHER}
    next: [lab]
  - id: lab
    type: destination
    connector: {type: mllp, port: "{v:lab-port}"}

  - id: is-inpatient
    type: condition
    rules:
      - {path: PV1-2, equals: I}
      - {path: MSH-9.2, in: [A05, A14], not: true} # these only plan an admission
    pass: [for-pharmacy]
  - id: for-pharmacy
    type: mapping
    description: Medicines must go to the right ward, so an unknown one is an error
    functions:
      - {type: set, path: MSH-5, value: PHARMACY}
      - {type: table, path: PV1-3.1, table: wards, toColumn: pharmacy, notFound: error}
      - type: table
        path: PV1-6.1
        table: wards
        toColumn: pharmacy
        notFound: error
        when: {rules: [{path: PV1-6.1, blank: false}]}
    next: [pharmacy]
  - id: pharmacy
    type: destination
    connector: {type: mllp, port: "{v:pharmacy-port}"}

samples:
  - id: admission
    description: An inpatient, whom both receivers get
    body: |
      MSH|^~\&|REG|GROVE|QUAYLINE|GROVE|20260314101500||ADT^A01^ADT_A01|R1|T|2.5.1
      EVN||20260314101500
      PID|1||T1001^^^GROVE^MR||Alder^Test||19700102|F|||||||||||000-00-0000
      PV1|1|I|4W^412^B
      GT1|1||Alder^Test
      IN1|1|SAPLING|P100|Example Mutual
    expect:
      destinations:
        lab:
          output: |
            MSH|^~\&|REG|GROVE|LAB|GROVE|20260314101500||ADT^A01^ADT_A01|R1|T|2.5.1
            EVN||20260314101500
            PID|1||T1001^^^GROVE^MR||Alder^Test||19700102|F|||||||||||
            PV1|1|I|WEST4^412^B
        pharmacy:
          values: {MSH-5: PHARMACY, PV1-3.1: MED-04, PID-19: null, GT1: null, IN1: null}
  - id: outpatient
    description: An outpatient, whom only the lab gets
    body: |
      MSH|^~\&|REG|GROVE|QUAYLINE|GROVE|20260314102000||ADT^A04^ADT_A01|R2|T|2.5.1
      EVN||20260314102000
      PID|1||T1002^^^GROVE^MR||Birch^Test||19851130|M
      PV1|1|O|CLINIC
    expect:
      destinations:
        lab: {values: {PV1-3.1: OUTPT}}
  - id: new-ward
    description: A ward that the table lacks, which fails for the pharmacy
    body: |
      MSH|^~\&|REG|GROVE|QUAYLINE|GROVE|20260314103000||ADT^A01^ADT_A01|R3|T|2.5.1
      EVN||20260314103000
      PID|1||T1003^^^GROVE^MR||Cedar^Test||20010615|U
      PV1|1|I|5N^501^A
    expect:
      destinations:
        lab: {values: {PV1-3.1: OTHER}}
      fails: {node: for-pharmacy, kind: noMatch}
  - id: appointment
    description: No ADT message, so it is discarded
    body: |
      MSH|^~\&|REG|GROVE|QUAYLINE|GROVE|20260314104000||SIU^S12^SIU_S12|R4|T|2.5.1
      SCH|1|A77
    expect: {discarded: true}
