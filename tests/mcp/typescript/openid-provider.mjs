// An OpenID provider on loopback, which lets anyone in. A login is "NAME [EMAIL [verified]]".
import Provider from "oidc-provider";

const [port, redirectUri, secret] = process.argv.slice(2);
const provider = new Provider(`http://127.0.0.1:${port}`, {
  clients: [{ client_id: "quayline", client_secret: secret, redirect_uris: [redirectUri] }],
  claims: { openid: ["sub"], email: ["email", "email_verified"] },
  pkce: { required: () => true },
  findAccount: (_, login) => {
    const [, email, verified] = login.split(" ");
    const claims = () => ({ sub: login, email, email_verified: verified === "verified" });
    return { accountId: login, claims };
  },
});
provider.listen(Number(port), "127.0.0.1", () => console.log("listening"));
