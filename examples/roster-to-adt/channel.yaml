kind: channel
id: roster-to-adt
description: Makes an ADT^A31 of each row in a clinic's roster
format: csv
formatOptions: {splitBy: row, trimSpaces: true}
scriptVariables:
  columns: [MRN, Family name, Given name, Birth date, Sex, City]
  # 03/04/1970 can be read two ways. Add MM/dd/yyyy or dd/MM/yyyy once the clinic has said which.
  datePatterns: [yyyy-MM-dd, yyyy/MM/dd, yyyyMMdd, d MMM yyyy, d-MMM-yyyy, "MMM d, yyyy"]
source:
  connector: {type: file, path: "{v:roster-folder}/*.csv"}
  next: [to-adt]
nodes:
  - id: to-adt
    type: mapping
    functions:
      - type: script
        description: Checks the row. A renamed column must not pass for an empty one
        script: |
          const missing = columns.filter((name) => !source.checkNodeExists(name));
          if (missing.length) message.error(`The roster lacks these columns: ${missing.join(', ')}`);
          for (const name of ['MRN', 'Family name']) {
            if (source.checkNodeIsBlank(name)) message.error(`The row has no ${name}`);
          }

      - type: script
        description: Reads the birth date, and tidies the sex for the table
        script: |
          message.setValue('Sex', source.getValue('Sex').toUpperCase());

          const born = source.getValue('Birth date');
          if (!born) return;
          for (const pattern of datePatterns) {
            try {
              const date = qie.parseDate(born, pattern);
              if (date.getFullYear() < 1880) continue; // 03/04/05 fits yyyy/MM/dd, as the year 3
              message.setValue('Birth date', qie.formatDate('yyyyMMdd', date));
              return;
            } catch {
              // Try the next pattern.
            }
          }
          message.error(`The birth date ${born} fits none of the channel's datePatterns`);

      - type: table
        path: Sex
        table: roster-sexes
        notFound: error
        when: {rules: [{path: Sex, blank: false}]}

      # {City} reads the row as it arrived, and {m:Sex} the row as it is now.
      - type: template
        format: hl7
        template: |
          MSH|^~\&|ROSTER|GROVE|REG|GROVE|{SYSTEM_DATE}||ADT^A31^ADT_A05|{MESSAGE_ID}|T|2.5.1||||||UNICODE UTF-8
          EVN||{SYSTEM_DATE}
          PID|1||{MRN}^^^GROVE^MR||{Family name}^{Given name}||{m:Birth date}|{m:Sex}|||^^{City}
          PV1|1|N
    next: [updates]

  - id: updates
    type: destination
    connector: {type: file, path: "{v:updates-folder}/{MESSAGE_ID}.hl7"}

samples:
  - id: spreadsheet-row
    description: Semicolons and a month's name, as a spreadsheet may save them
    body: |
      MRN;Family name;Given name;Birth date;Sex;City
      T2004;Larch;Test;9 Feb 1962;male;Exampleton
    expect:
      destinations:
        updates:
          output: |
            MSH|^~\&|ROSTER|GROVE|REG|GROVE|20260314090000||ADT^A31^ADT_A05|1|T|2.5.1||||||UNICODE UTF-8
            EVN||20260314090000
            PID|1||T2004^^^GROVE^MR||Larch^Test||19620209|M|||^^Exampleton
            PV1|1|N
          ignore: [MSH-7, EVN-2]
  - id: ambiguous-date
    description: A birth date that could be in March or in April, which is an error
    body: |
      MRN,Family name,Given name,Birth date,Sex,City
      T2005,Rowan,Test,03/04/1970,F,Exampleton
    expect:
      fails: {node: to-adt, kind: flagged, text: datePatterns}
