kind: channel
id: patient-query
description: Answers a QBP^Q21 query for a patient's demographics from a database
format: hl7
source:
  connector: {type: mllp, port: "{v:query-port}"}
  reply: pipeline # the sender waits for what a node posts
  replyTimeoutSeconds: 10
  next: [is-query]
nodes:
  - id: is-query
    type: condition
    rules:
      - {path: MSH-9.1, equals: QBP}
      - {path: MSH-9.2, equals: Q21}
    pass: [look-up]
    fail: [refuse]

  - id: look-up
    type: mapping
    functions:
      - type: database
        connection: patient-index
        # Each tag is sent as a bound parameter, so no query can change the SQL.
        query: |
          SELECT mrn, authority, family_name, given_name, sex,
            REPLACE(CAST(birth_date AS CHAR(10)), '-', '') AS born
          FROM patients
          WHERE mrn = {s[required]:QPD-3.1} AND authority = {s[default=GROVE]:QPD-3.4.1}
        results:
          - {from: mrn, cacheKey: mrn}
          - {from: authority, cacheKey: authority}
          - {from: family_name, cacheKey: family}
          - {from: given_name, cacheKey: given}
          - {from: born, cacheKey: born}
          - {from: sex, cacheKey: sex}
        notFound: continue
      - type: template
        template: |
          MSH|^~\&|QUAYLINE|GROVE|{MSH-3.1}|{MSH-4.1}|{SYSTEM_DATE}||RSP^K21^RSP_K21|{MESSAGE_ID}|{MSH-11.1}|2.5.1||||||UNICODE UTF-8
          MSA|AA|{MSH-10}
          QAK|{QPD-2}|OK|Q21^Get Person Demographics^HL70471|1
          QPD
          PID|1||{mc:mrn}^^^{mc:authority}^MR||{mc:family}^{mc:given}||{mc:born}|{mc:sex}
          QRI|100
      - {type: copy, from: QPD, to: QPD, fromSource: true}
    next: [is-found]

  - id: is-found
    type: condition
    rules:
      - {path: PID-3.1, blank: false}
    pass: [answer]
    fail: [not-found]
  - id: not-found
    type: mapping
    functions:
      - {type: set, path: QAK-2, value: NF}
      - {type: set, path: QAK-4, value: "0"}
      - {type: remove, path: PID}
      - {type: remove, path: QRI}
    next: [answer]

  - id: refuse
    type: mapping
    functions:
      - type: template
        template: |
          MSH|^~\&|QUAYLINE|GROVE|{MSH-3.1}|{MSH-4.1}|{SYSTEM_DATE}||ACK^{MSH-9.2}^ACK|{MESSAGE_ID}|{MSH-11.1}|2.5.1
          MSA|AR|{MSH-10}
          ERR||MSH^1^9|200^Unsupported message type^HL70357|E
    next: [answer]

  - id: answer
    type: mapping
    functions:
      - {type: script, script: qie.postMessageResponse(message);}
    next: [answered]
  - id: answered
    type: destination
    description: Counts the query as delivered. With no destination it would count as discarded
    connector: {type: discard}

samples:
  - id: other-authority
    description: A number that two hospitals have given out
    body: |
      MSH|^~\&|CLINIC|ORCHARD|QUAYLINE|GROVE|20260314110500||QBP^Q21^QBP_Q21|Q2|T|2.5.1
      QPD|Q21^Get Person Demographics^HL70471|TAG2|T1001^^^ORCHARD^MR
      RCP|I
    stubs:
      now: 2026-03-14T11:05:01
      connections:
        patient-index:
          - rows:
              - {mrn: T1001, authority: ORCHARD, family_name: Elm, given_name: Test, sex: M, born: "19550505"}
    expect:
      connections:
        patient-index: {values: {"/parameters/[]": [T1001, ORCHARD]}}
      reply:
        output: |
          MSH|^~\&|QUAYLINE|GROVE|CLINIC|ORCHARD|20260314110501||RSP^K21^RSP_K21|1|T|2.5.1||||||UNICODE UTF-8
          MSA|AA|Q2
          QAK|TAG2|OK|Q21^Get Person Demographics^HL70471|1
          QPD|Q21^Get Person Demographics^HL70471|TAG2|T1001^^^ORCHARD^MR
          PID|1||T1001^^^ORCHARD^MR||Elm^Test||19550505|M
          QRI|100
  - id: unknown-patient
    description: A number that nobody has
    body: |
      MSH|^~\&|CLINIC|ORCHARD|QUAYLINE|GROVE|20260314111000||QBP^Q21^QBP_Q21|Q3|T|2.5.1
      QPD|Q21^Get Person Demographics^HL70471|TAG3|T9999^^^GROVE^MR
      RCP|I
    stubs:
      connections:
        patient-index: [{rows: []}]
    expect:
      reply: {values: {MSA-1: AA, QAK-2: NF, QAK-4: 0, PID: null, QRI: null}}
  - id: other-query
    description: A search by name, which this channel refuses
    body: |
      MSH|^~\&|CLINIC|ORCHARD|QUAYLINE|GROVE|20260314111500||QBP^Q22^QBP_Q21|Q4|T|2.5.1
      QPD|Q22^Find Candidates^HL70471|TAG4|@PID.5.1^Alder
      RCP|I
    expect:
      reply: {values: {MSA-1: AR, MSA-2: Q4, ERR-3.1: 200}}
