"""The routes by which people sign in."""

from starlette.routing import Route

from quayline.access.openid import CALLBACK_PATH
from quayline.signin import account, entrance, openid
from quayline.signin.site import Site
from quayline.signin.visits import page_route


def sign_in_routes(site: Site) -> list[Route]:
    return [
        page_route(site, "/sign-in", entrance.sign_in_page, entrance.sign_in),
        page_route(site, "/sign-out", None, entrance.sign_out),
        page_route(site, "/set-up", entrance.set_up_page, entrance.set_up),
        page_route(site, "/sign-in/openid", None, openid.leave_for_provider),
        page_route(site, CALLBACK_PATH, openid.come_back, None),
        page_route(site, "/account", account.account_page, None),
        page_route(site, "/account/password", account.password_page, account.change_password),
        page_route(site, "/account/authenticator", account.totp_page, account.change_totp),
        page_route(site, "/account/disconnect", None, account.disconnect),
    ]
