import { useSearchParams } from "react-router";

/** State in the address, so that the view has a link. Never for patient data: browsers keep it. */
export function useParameter(name: string, otherwise = "") {
  const [parameters, setParameters] = useSearchParams();
  const set = (value: string | null) => {
    const next = new URLSearchParams(location.search);
    if (value && value !== otherwise) next.set(name, value);
    else next.delete(name);
    setParameters(next, { replace: true, flushSync: true });
  };
  return [parameters.get(name) ?? otherwise, set] as const;
}
