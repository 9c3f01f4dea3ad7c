import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.net.URLDecoder;
import java.text.ParseException;
import java.text.ParsePosition;
import java.text.SimpleDateFormat;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.*;
import java.util.regex.*;
import java.util.stream.Collectors;
import org.quartz.CronExpression;

/** Answers each line of URL-encoded, tab-separated arguments with a line of JSON. */
public class Oracle {
    public static void main(String[] arguments) {
        new BufferedReader(new InputStreamReader(System.in)).lines().forEach(line -> {
            String[] given = Arrays.stream(line.split("\t", -1))
                .map(each -> URLDecoder.decode(each, UTF_8)).toArray(String[]::new);
            System.out.println(answer(arguments[0], given));
        });
    }

    static Object answer(String kind, String[] given) {
        try {
            return switch (kind) {
                case "regex" -> regex(given[0], given[1]);
                case "date-format" -> json(dates(given[0], given[1]).format(moment(given[2])));
                case "date-parse" -> parse(given[0], given[1], given[2]);
                default -> cron(given[0], given[1], given[2]);
            };
        } catch (ParseException | RuntimeException refusal) {
            return null;
        }
    }

    /** Whether the whole text matches, then the start and the groups of each find. */
    static Object regex(String pattern, String text) {
        Matcher matcher = Pattern.compile(pattern).matcher(text);
        List<Object> answer = new ArrayList<>(List.of(matcher.matches()));
        matcher.reset();
        while (matcher.find()) {
            List<Object> match = new ArrayList<>(List.of(text.codePointCount(0, matcher.start())));
            for (int group = 0; group <= matcher.groupCount(); group++) {
                match.add(json(matcher.group(group)));
            }
            answer.add(match);
        }
        return answer;
    }

    /** The usual reading, if a strict one takes the whole text where no hour is skipped. */
    static Object parse(String pattern, String zone, String text) throws ParseException {
        for (String strictZone : List.of(zone, "UTC")) {
            SimpleDateFormat strict = dates(pattern, strictZone);
            strict.setLenient(false);
            ParsePosition end = new ParsePosition(0);
            if (strict.parse(text, end) != null && end.getIndex() == text.length()) {
                return json(dates(pattern, zone).parse(text), zone);
            }
        }
        return null;
    }

    /** The next four runs. */
    static Object cron(String expression, String zone, String start) throws ParseException {
        CronExpression cron = new CronExpression(expression);
        cron.setTimeZone(TimeZone.getTimeZone(ZoneId.of(zone)));
        List<String> runs = new ArrayList<>();
        Date run = moment(start);
        while (runs.size() < 4 && (run = cron.getNextValidTimeAfter(run)) != null) {
            runs.add(json(run, zone));
        }
        return runs;
    }

    static SimpleDateFormat dates(String pattern, String zone) {
        SimpleDateFormat format = new SimpleDateFormat(pattern, Locale.US);
        format.setTimeZone(TimeZone.getTimeZone(ZoneId.of(zone)));
        return format;
    }

    static Date moment(String text) {
        return Date.from(OffsetDateTime.parse(text).toInstant());
    }

    static String json(Date moment, String zone) {
        var local = moment.toInstant().atZone(ZoneId.of(zone));
        return json(DateTimeFormatter.ISO_OFFSET_DATE_TIME.format(local));
    }

    static String json(String text) {
        return text == null ? null : text.chars()
            .mapToObj(unit -> String.format("\\u%04x", unit))
            .collect(Collectors.joining("", "\"", "\""));
    }
}
