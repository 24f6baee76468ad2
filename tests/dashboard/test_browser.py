import httpx

from tests.support.browser import PASSWORD, chromium, last_link
from tests.support.process import KaiwuProcess


def test_a_new_user_signs_up_makes_a_key_uses_it_and_revokes_it():
    with chromium(viewport={"width": 375, "height": 700}) as page, KaiwuProcess() as server:
        errors = []
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))

        page.goto(server.url)
        page.get_by_role("link", name="Get an API key").click()
        page.get_by_label("Email").fill("reader@example.com")
        page.get_by_label("Password").fill(PASSWORD)
        page.get_by_role("button", name="Sign Up").click()
        page.get_by_text("printed on its console").wait_for()
        page.goto(last_link(server.output()))
        page.get_by_role("button", name="Confirm").click()

        page.get_by_label("Name").fill("筆電")
        page.get_by_role("button", name="Make key").click()
        headers = {"Authorization": f"Bearer {page.inner_text('#secret')}"}
        assert server.url in page.inner_text("#curl")
        assert page.evaluate("document.documentElement.scrollWidth") <= 375
        assert httpx.get(f"{server.url}/v1/credits", headers=headers).status_code == 200

        page.get_by_role("button", name="Revoke 筆電").click()
        page.get_by_text("is revoked").wait_for()
        assert httpx.get(f"{server.url}/v1/credits", headers=headers).status_code == 401
        assert errors == []
