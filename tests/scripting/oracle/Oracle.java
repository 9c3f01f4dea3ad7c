import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.lang.reflect.InvocationTargetException;
import java.net.URLDecoder;
import java.util.*;
import java.util.stream.Collectors;
import org.apache.commons.lang3.StringUtils;

/**
 * Answers each call of StringUtils with a line of JSON. A call is a name, then tab-separated
 * arguments: n for null, i and a number, s and URL-encoded text, or a and texts between commas.
 */
public class Oracle {
    public static void main(String[] arguments) throws Exception {
        for (String line : new BufferedReader(new InputStreamReader(System.in)).lines().toList()) {
            String[] call = line.split("\t");
            Object[] given = Arrays.stream(call).skip(1).map(Oracle::argument).toArray();
            System.out.println(answer(call[0], given));
        }
    }

    static Object argument(String text) {
        String rest = text.substring(1);
        return switch (text.charAt(0)) {
            case 'i' -> Integer.valueOf(rest);
            case 's' -> URLDecoder.decode(rest, UTF_8);
            case 'a' -> Arrays.stream(rest.split(",")).filter(each -> !each.isEmpty())
                .map(each -> (String) argument(each)).toArray(String[]::new);
            default -> null;
        };
    }

    static String answer(String name, Object[] given) throws Exception {
        for (var method : StringUtils.class.getMethods()) {
            Class<?>[] types = method.getParameterTypes();
            boolean fits = method.getName().equals(name) && types.length == given.length;
            for (int at = 0; fits && at < given.length; at++) {
                fits = types[at].isAssignableFrom(given[at] instanceof Integer ? int.class
                    : given[at] == null ? String.class : given[at].getClass());
            }
            try {
                if (fits) return json(method.invoke(null, given));
            } catch (InvocationTargetException refusal) {
                return "{}";
            }
        }
        throw new NoSuchMethodException(name);
    }

    static String json(Object value) {
        if (value instanceof String[] texts) {
            return Arrays.stream(texts).map(Oracle::json).toList().toString();
        }
        return !(value instanceof String text) ? String.valueOf(value) : text.chars()
            .mapToObj(unit -> String.format("\\u%04x", unit))
            .collect(Collectors.joining("", "\"", "\""));
    }
}
