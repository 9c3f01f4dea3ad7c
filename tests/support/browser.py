"""A person at a browser, who reads pages and fills in their forms."""

from itertools import count

import lxml.html

from tests.support import calls

PASSWORD = "harbour lantern otter 7"

_NUMBERS = count(1)


class Browser:
    """It follows redirects only among the sites that the test names."""

    def __init__(self, *sites):
        self.sites = sites
        self.http = calls.client()

    @property
    def status(self):
        return self.response.status_code

    @property
    def path(self):
        return self.response.url.path

    @property
    def page(self):
        return lxml.html.fromstring(self.response.text)

    @property
    def text(self):
        return " ".join(self.page.body.text_content().split())

    @property
    def sent_to(self):
        """Where the last answer leads, if that is another site."""
        return self.response.next_request.url

    def open(self, url):
        return self._follow(self.http.get(self.sites[0] + url if url.startswith("/") else url))

    def press(self, label, headers=None, **typed):
        (button, *_) = self.page.xpath("//button[normalize-space() = $label]", label=label)
        form = next(button.iterancestors("form"))
        values = dict(form.form_values()) | typed
        values |= {button.get("name"): button.get("value")} if button.get("name") else {}
        url = self.response.url.join(form.action)
        origin = {"Origin": f"{url.scheme}://{url.netloc.decode()}"}
        return self._follow(self.http.post(url, data=values, headers=origin | (headers or {})))

    def sign_in(self, name, password=PASSWORD, code=""):
        self.open("/sign-in?next=/account")
        return self.press("Sign in", name=name, password=password, code=code)

    def set_up(self, link, password=PASSWORD):
        return self.open(link).press("Set password", new=password, again=password)

    def consent_page(self, url, name):
        if self.open(url).path == "/sign-in":
            self.press("Sign in", name=name, password=PASSWORD)
        return self

    def approve(self, url, name, access="full"):
        """Gives the address to which the client's code is sent."""
        return self.consent_page(url, name).press("Allow", access=access).sent_to

    def is_signed_in(self):
        return self.open("/account").path == "/account"

    def _follow(self, response):
        sites = tuple(f"{each}/" for each in self.sites)
        while response.next_request and str(response.next_request.url).startswith(sites):
            response = self.http.send(response.next_request)
        self.response = response
        return self


def link_for(engine, name):
    return engine.call("create_set_up_link", name=name)["url"]


def new_user(engine, name=None):
    name = name or f"person-{next(_NUMBERS)}"
    engine.call("add_user", name=name, grants={"default": "edit"})
    return name


def user_with_password(engine):
    name = new_user(engine)
    assert Browser(engine.url).set_up(link_for(engine, name)).path == "/"
    return name
