// The operations as queries and mutations. A query's key is [operation, arguments].
import {
  QueryClient,
  type UseQueryOptions,
  useInfiniteQuery,
  useMutation,
  useQuery,
} from "@tanstack/react-query";
import { notifyError } from "../ui/notify";
import { type ApiError, type Arguments, call, type Operation, type Result } from "./client";

export const queryClient = new QueryClient({
  defaultOptions: {
    // Each reading of content is audited, so nothing is read again unasked.
    queries: { retry: false, refetchOnWindowFocus: false, networkMode: "always" },
    mutations: { networkMode: "always" },
  },
});

type QueryOptions<Name extends Operation> = Omit<
  UseQueryOptions<Result<Name>, ApiError>,
  "queryKey" | "queryFn"
>;

export function useApi<Name extends Operation>(
  name: Name,
  args: Arguments<Name>,
  options: QueryOptions<Name> = {},
) {
  return useQuery<Result<Name>, ApiError>({
    queryKey: [name, args],
    queryFn: ({ signal }) => call(name, args, signal),
    ...options,
  });
}

/** For an operation that takes `cursor` and gives `nextCursor`. */
export function usePages<Name extends Operation>(
  name: Name,
  args: Arguments<Name>,
  options: { enabled?: boolean } = {},
) {
  return useInfiniteQuery({
    queryKey: [name, args, "pages"],
    queryFn: ({ pageParam, signal }) => call(name, { ...args, cursor: pageParam }, signal),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: (page) => (page as { nextCursor?: string }).nextCursor,
    ...options,
  });
}

export function refresh(...names: Operation[]) {
  return Promise.all(names.map((name) => queryClient.invalidateQueries({ queryKey: [name] })));
}

interface ActionOptions<Name extends Operation> {
  /** The queries that the action outdates. */
  refreshes?: Operation[];
  onSuccess?: (result: Result<Name>, args: Arguments<Name>) => void;
  /** The caller shows `error` at its form, in place of a notification. */
  showsError?: boolean;
}

export function useAction<Name extends Operation>(name: Name, options: ActionOptions<Name> = {}) {
  return useMutation<Result<Name>, ApiError, Arguments<Name>>({
    mutationFn: (args) => call(name, args),
    onSuccess: (result, args) => {
      void refresh(...(options.refreshes ?? []));
      options.onSuccess?.(result, args);
    },
    onError: options.showsError ? undefined : (error) => notifyError(error),
  });
}
