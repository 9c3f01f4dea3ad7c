export const EXPRESSIONS = {
  cron: {
    name: "Cron schedule",
    dialect: "Quartz, with the seconds first. Five fields are read as Unix cron.",
    help: "expressions/cron",
    examples: {
      "Every 5 minutes": "0 0/5 * * * ?",
      "Weekdays at 06:30": "0 30 6 ? * MON-FRI",
      "Last day of the month": "0 0 23 L * ?",
    },
  },
  dateFormat: {
    name: "Date format",
    dialect: "A pattern of Java's SimpleDateFormat.",
    help: "expressions/date-formats",
    examples: {
      HL7: "yyyyMMddHHmmss",
      "ISO 8601": "yyyy-MM-dd'T'HH:mm:ssXXX",
      "For people": "d MMM yyyy, HH:mm",
    },
  },
  regex: {
    name: "Regular expression",
    dialect: "As java.util.regex reads it.",
    help: "expressions/regular-expressions",
    examples: {
      Digits: "\\d+",
      "Phone number": "\\(?(\\d{3})\\)?[ -]?(\\d{3})-?(\\d{4})",
      "Leading zeros": "^0+",
    },
  },
};

export type ExpressionKind = keyof typeof EXPRESSIONS;
