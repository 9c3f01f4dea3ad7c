kind: channel
id: ward-system
description: Plays the ward's system, which accepts what it is sent
source:
  connector: {type: mllp, port: $ward_port}
  next: [accepted]
nodes:
  - id: accepted
    type: destination
    connector: {type: discard}
---
kind: channel
id: admissions
description: Sends admissions to the ward, and files results
source:
  connector: {type: mllp, port: $inbound_port}
  next: [is-admission, is-result]
nodes:
  - id: is-admission
    type: condition
    rules:
      - {path: MSH-9.1, equals: ADT}
    pass: [tidy]
  - id: tidy
    type: mapping
    functions:
      - type: script
        script: |
          message.setValue('PID-5.1', message.getValue('PID-5.1').toUpperCase());
          const [year] = message.getValue('PID-7').match(/^\d{4}/);
          message.setValue('ZWD-1', new Date().getFullYear() - year);
    next: [ward]
  - id: ward
    type: destination
    connector: {type: mllp, port: $ward_port}
  - id: is-result
    type: condition
    rules:
      - {path: MSH-9.1, equals: ORU}
    pass: [results]
  - id: results
    type: destination
    connector: {type: file, path: "$folder/results/{MESSAGE_ID}.hl7"}
