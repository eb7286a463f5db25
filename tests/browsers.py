"""Chromium and Firefox behind one small interface. Playwright cannot drive a stock Firefox, so Marionette does."""

import shutil
from contextlib import contextmanager

DESKTOP, PHONE, HEIGHT = 1280, 390, 900


def _address(path):
    """Of a file, or of a server that the test runs."""
    return path if isinstance(path, str) else path.as_uri()


class Browser:
    def run(self, expression):
        raise NotImplementedError

    def each(self, selector, expression):
        """A JavaScript expression of `it`, for each element that matches and is on show."""
        found = f"[...document.querySelectorAll({selector!r})].filter(it => it.checkVisibility())"
        return self.run(f"{found}.map(it => {expression})")

    def texts(self, selector):
        return self.each(selector, "it.textContent")

    def boxes(self, selector):
        return self.each(selector, "it.getBoundingClientRect().toJSON()")


class Chromium(Browser):
    def __init__(self, page):
        self.page = page
        self.devtools = page.context.new_cdp_session(page)

    def open(self, path, width=DESKTOP, dark=False, animated=False):
        self.page.set_viewport_size({"width": width, "height": HEIGHT})
        motion = "no-preference" if animated else "reduce"
        self.page.emulate_media(color_scheme="dark" if dark else "light", reduced_motion=motion)
        self.page.goto(_address(path))

    def run(self, expression):
        return self.page.evaluate(expression)

    def click(self, selector):
        self.page.locator(selector).first.click()

    def press(self, key):
        self.page.keyboard.press(key)

    def go_back(self):
        self.page.go_back()

    def write(self, selector, text):
        self.page.locator(selector).fill(text)

    def stroke(self, pointer, first, *rest):
        """Press a "mouse" or a "touch" at a point, move it through the others, and let go."""
        if pointer == "mouse":
            self.page.mouse.move(*first)
            self.page.mouse.down()
            for point in rest:
                self.page.mouse.move(*point)
            self.page.mouse.up()
            return
        for kind, points in [("Start", [first]), *(("Move", [point]) for point in rest), ("End", [])]:
            touches = [{"x": x, "y": y} for x, y in points]
            self.devtools.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": touches})


class Firefox(Browser):
    def __init__(self, driver):
        self.driver = driver

    def open(self, path, width=DESKTOP, dark=False, animated=False):
        self.driver.set_pref("ui.prefersReducedMotion", int(not animated))
        self.driver.set_pref("layout.css.prefers-color-scheme.content-override", 0 if dark else 1)
        with self.driver.using_context("chrome"):  # the window cannot be as narrow as a phone, but its page can
            self.driver.execute_script(f"gBrowser.selectedBrowser.style.maxWidth = '{width}px'")
        self.driver.navigate(_address(path))

    def run(self, expression):
        return self.driver.execute_script(f"return {expression}", sandbox=None)

    def click(self, selector):
        self.driver.find_element("css selector", selector).click()

    def press(self, key):
        from marionette_driver.keys import Keys

        code = getattr(Keys, key.replace("Arrow", "").upper()) if len(key) > 1 else key
        self.driver.actions.sequence("key", "keyboard").key_down(code).key_up(code).perform()

    def go_back(self):
        self.driver.go_back()

    def write(self, selector, text):
        field = self.driver.find_element("css selector", selector)
        field.clear()
        field.send_keys(text)

    def stroke(self, pointer, first, *rest):
        actions = self.driver.actions.sequence("pointer", pointer, {"pointerType": pointer})
        actions.pointer_move(*map(round, first)).pointer_down()
        for point in rest:
            actions.pointer_move(*map(round, point))
        actions.pointer_up().perform()


@contextmanager
def chromium(folder):
    """Also fails on a script error, or on a request for anything but the page itself and its server."""
    from playwright.sync_api import sync_playwright

    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)
        page, faults = browser.new_page(), []
        page.on("pageerror", lambda error: faults.append(error))
        own = "file:", "data:", "http://127.0.0.1:"
        page.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
        yield Chromium(page)
        browser.close()
    assert not faults


@contextmanager
def firefox(folder):
    from marionette_driver.marionette import Marionette

    driver = Marionette(
        bin=shutil.which("firefox-esr") or shutil.which("firefox"),
        headless=True,
        port=0,
        gecko_log=str(folder / "firefox.log"),
        app_args=["--remote-allow-system-access"],
    )
    try:
        driver.start_session()
        driver.set_window_rect(width=DESKTOP, height=HEIGHT)
        yield Firefox(driver)
    finally:
        driver.quit(in_app=False, clean=True)
        driver.cleanup()
