// Signs in, deploys a channel and runs a sample through it, with the official TypeScript client.
// It prints the address for the person to open, reads the one they were sent back to, and then
// prints what happened.
import { createInterface } from "node:readline/promises";
import {
  Client,
  StreamableHTTPClientTransport,
  UnauthorizedError,
} from "@modelcontextprotocol/client";

const [url, mode, channelId, sampleId] = process.argv.slice(2);
const redirectUrl = "http://127.0.0.1:1/callback"; // never visited
const kept = {};
const authProvider = {
  redirectUrl,
  clientMetadata: { client_name: "TypeScript client", redirect_uris: [redirectUrl] },
  clientInformation: () => kept.client,
  saveClientInformation: (client) => void (kept.client = client),
  tokens: () => kept.tokens,
  saveTokens: (tokens) => void (kept.tokens = tokens),
  codeVerifier: () => kept.verifier,
  saveCodeVerifier: (verifier) => void (kept.verifier = verifier),
  discoveryState: () => kept.discovery,
  saveDiscoveryState: (discovery) => void (kept.discovery = discovery),
  redirectToAuthorization: (address) => console.log(address.href),
};
const newTransport = () => new StreamableHTTPClientTransport(new URL(url), { authProvider });

const questions = [];
const client = new Client(
  { name: "typescript-client", version: "1" },
  { capabilities: { elicitation: { form: {} } }, versionNegotiation: { mode } },
);
client.setRequestHandler("elicitation/create", (request) => {
  questions.push(request.params.message);
  return { action: "accept", content: { confirm: true } };
});

async function call(name, args) {
  const result = await client.callTool({ name, arguments: args });
  if (result.isError) throw new Error(result.content[0].text);
  return result.structuredContent;
}

const first = newTransport();
try {
  await client.connect(first);
  throw new Error("the server asked for no sign-in");
} catch (error) {
  if (!(error instanceof UnauthorizedError)) throw error;
}
const sentBackTo = await createInterface({ input: process.stdin }).question("");
await first.finishAuth(new URL(sentBackTo).searchParams);
await client.connect(newTransport());
await client.listTools(); // from now on the client checks results against their schemas

await call("control_channel", { channelId, action: "deploy" });
let step = await call("test_step", { channelId, sampleId });
kept.tokens.access_token = "lapsed"; // so that it refreshes in the middle of the run
while (!step.ended) {
  step = await call(step.status === "running" ? "get_test_result" : "test_step", {});
}
const protocol = client.getNegotiatedProtocolVersion();
console.log(JSON.stringify({ questions, endReason: step.endReason, protocol }));
await client.close();
