# These play the two receivers. Leave this file out once you have real ones.
kind: channel
id: lab-stand-in
description: Plays the lab, and files what it gets
source:
  connector: {type: mllp, port: "{v:lab-port}"}
  next: [filed]
nodes:
  - id: filed
    type: destination
    connector: {type: file, path: "{v:stand-in-folder}/lab/{MSH-10}.hl7"}
samples:
  - id: any
    description: Whatever arrives is filed
    body: MSH|^~\&|REG|GROVE|||20260314101500||ADT^A01|R1|T|2.5.1
    expect:
      destinations:
        filed: {values: {MSH-10: R1}}
---
kind: channel
id: pharmacy-stand-in
description: Plays the pharmacy, and files what it gets
source:
  connector: {type: mllp, port: "{v:pharmacy-port}"}
  next: [filed]
nodes:
  - id: filed
    type: destination
    connector: {type: file, path: "{v:stand-in-folder}/pharmacy/{MSH-10}.hl7"}
samples:
  - id: any
    description: Whatever arrives is filed
    body: MSH|^~\&|REG|GROVE|||20260314101500||ADT^A01|R1|T|2.5.1
    expect:
      destinations:
        filed: {values: {MSH-10: R1}}
---
kind: variable
id: stand-in-folder
description: Where the stand-ins file messages
type: text
local: true
value: ~/quayline-examples/adt
