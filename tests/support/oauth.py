"""An OAuth client that takes each step by hand, so that a test can vary it."""

from contextlib import closing
from urllib.parse import urlencode

from tests.support import calls
from tests.support.browser import Browser

# From RFC 7636, appendix B.
VERIFIER = "dBjftJeZ4CVP-mB92K27uhbUJU1p1r_wW1gFWFOEjXk"
CHALLENGE = "E9Melhoa2OwvFrEMTJguCHaoeK1t8URWbuGJSstw-cM"
CALLBACK = "https://client.example/callback"  # never visited

http = calls.client()


def register(engine, **metadata):
    usual = {
        "client_name": "Test client",
        "redirect_uris": [CALLBACK],
        "token_endpoint_auth_method": "none",
    }
    return http.post(f"{engine.url}/register", json=usual | metadata)


class OAuthClient:
    def __init__(self, engine, client_id=None, **metadata):
        self.url = engine.url
        self.registered = {} if client_id else register(engine, **metadata).json()
        self.id = client_id or self.registered["client_id"]

    def request(self, **changes):
        query = {
            "response_type": "code",
            "client_id": self.id,
            "redirect_uri": CALLBACK,
            "code_challenge": CHALLENGE,
            "code_challenge_method": "S256",
            "state": "a b&c",
            "resource": f"{self.url}/mcp",
        }
        given = {key: value for key, value in (query | changes).items() if value is not None}
        return f"{self.url}/authorize?{urlencode(given)}"

    def code(self, user, access="full"):
        return Browser(self.url).approve(self.request(), user, access).params["code"]

    def exchange(self, code, **changes):
        usual = {"code": code, "code_verifier": VERIFIER, "redirect_uri": CALLBACK}
        return self.post("/token", grant_type="authorization_code", **usual | changes)

    def connect(self, user, access="full"):
        return self.exchange(self.code(user, access)).json()

    def refresh(self, tokens, **more):
        token = tokens["refresh_token"]
        return self.post("/token", grant_type="refresh_token", refresh_token=token, **more)

    def post(self, path, **form):
        return http.post(self.url + path, data={"client_id": self.id, **form})


def knock(engine, tokens, **headers):
    """The HTTP status with which /mcp answers this access token."""
    hello = {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "test", "version": "1"},
    }
    return http.post(
        f"{engine.url}/mcp",
        json={"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello},
        headers={
            "Authorization": f"Bearer {tokens['access_token']}",
            "Accept": "application/json, text/event-stream",
            **headers,
        },
    ).status_code


def age(engine, table, column, seconds):
    """In place of a wait: moves a stored time into the past."""
    with closing(engine.store.open("configuration")) as database:
        database.run(f"UPDATE {table} SET {column} = {column} - ?", (seconds,))
