"""The person on call, in Chromium: `python dashboard.py URL TOKEN SCREEN SCENARIO`, in a copy of `fixtures/on_call`."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

URL, TOKEN, SCREEN, SCENARIO = sys.argv[1:]
SCREENS = {"laptop": {"width": 1366, "height": 650}, "phone": {"width": 375, "height": 667}}
SLOW_LINK = {"offline": False, "latency": 300, "downloadThroughput": 500_000, "uploadThroughput": 100_000}
expect.set_options(timeout=60_000)


def link(name):
    return page.get_by_role("link", name=name, exact=True)


def button(name):
    return page.get_by_role("button", name=name, exact=True)


def open_gate():
    Path(os.environ["GATE"]).touch()


def open_job(name):
    page.goto(URL)
    link(name).and_(page.locator(".strong")).click()


def start(name):
    open_job(name)
    button("Run now").click()
    page.wait_for_url("**/runs/*")


def run_until(name, result):
    start(name)
    expect(page.locator("h1")).to_contain_text(result)


def deploy(old, new):
    file = Path("databricks.yml")
    file.write_text(file.read_text().replace(old, new))
    subprocess.run(["bundle", "deploy", "--local", "--auto-approve"], check=True)


def count_runs():
    page.goto(f"{URL}/runs")
    return page.locator("#runs tbody tr").count()


def a_repair_shows_what_is_due_and_keeps_the_time_and_the_failure():
    run_until("fails_once", "Failed")
    link("Repair…").click()
    expect(page.locator("#due .strong")).to_have_text(["shaky", "last"])
    button("Run 2 tasks").click()
    page.locator("#timeline").get_by_role("link", name="last").click()
    expect(page.locator("#task")).to_contain_text("Due to run again")
    expect(page.locator("#task")).to_contain_text("It waits for shaky.")
    open_gate()
    expect(page.locator("h1")).to_contain_text("Succeeded after a failure")
    expect(page.locator("#facts")).to_contain_text(re.compile(r"Time\d+\.\ds"))


def retries_are_counted_and_each_has_a_link():
    run_until("Café São Paulo", "Succeeded after a failure")
    link("Attempt 1").click()
    expect(page.locator("#task h2")).to_contain_text("Failed")
    open_job("Café São Paulo")
    expect(page.locator("#matrix")).to_contain_text("14 of 15")


def an_items_retry_is_marked():
    run_until("shaky_item", "Succeeded after a failure")
    expect(page.locator("#task h3").last).to_contain_text("1 succeeded after a failure 1 succeeded")
    open_job("shaky_item")
    expect(page.locator("#matrix")).to_contain_text("1 of 1")


def latest_is_the_last_whole_run():
    run_until("fails_once", "Failed")
    subprocess.run(["bundle", "run", "fails_once", "--only", "last"], check=True)
    page.goto(URL)
    link("Failed 1").click()
    expect(page.locator(".latest")).to_have_text(re.compile("^Failed"))


def a_long_log_has_a_mark_and_no_line_twice():
    start("loud")
    expect(page.locator("#log")).to_contain_text("line 20000")
    page.locator("#timeline").get_by_role("link", name="print").dblclick()
    expect(page.locator("#cut")).to_contain_text("not shown here")
    expect(page.locator("#log")).to_contain_text("100%")
    assert page.locator("#log").text_content().endswith("line 19999 of the flood\nline 20000 of the flood\n100%\n")
    open_gate()


def a_selection_holds_only_its_own_part():
    start("held")
    page.locator("#facts").select_text()
    open_gate()
    expect(page.locator("h1")).to_contain_text("Succeeded")
    expect(page.locator("#status")).to_contain_text("selected text")


def a_stale_page_says_why():
    open_job("loud")
    expect(button("Run now")).to_be_visible()
    subprocess.run(["bundle", "destroy", "--local", "--auto-approve"], check=True)
    expect(page.locator("#status")).to_contain_text("no longer exists")
    page.context.clear_cookies()
    expect(page.locator("#status")).to_contain_text("no longer signed in")
    page.route("**/*", lambda _: None)
    expect(page.locator("#status")).to_contain_text("slow to answer")


def two_clicks_act_once():
    open_job("held")
    button("Run now").dblclick(delay=150)
    page.wait_for_url("**/runs/*")
    button("Cancel").dblclick(delay=150)
    expect(page.locator("h1")).to_contain_text("Cancelled")
    expect(page.locator("#facts")).not_to_contain_text("Repairs")
    open_job("held")
    page.wait_for_url("**/jobs/*")
    page.evaluate(
        """async () => {
            const form = document.querySelector('#run').form;
            const send = () => fetch(form.action, {method: 'POST', body: new URLSearchParams(new FormData(form))});
            await Promise.all([send(), send()]);
        }"""
    )
    assert count_runs() == 2


def a_second_tap_misses_the_button_that_has_taken_the_place():
    page.clock.install(time=0)
    page.clock.pause_at(3600)
    open_job("held")
    button("Pause").click()
    box = button("Resume").bounding_box()
    page.on("request", lambda request: request.method == "POST" and problems.append(request.url))
    page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    page.reload()
    expect(button("Resume")).to_be_visible()


def an_old_cancel_does_not_stop_a_repair():
    run_until("fails_once", "Failed")
    link("Repair…").click()
    button("Run 2 tasks").dblclick(delay=150)
    expect(page.locator("h1")).to_contain_text("Running")
    page.evaluate("fetch('/runs/1/cancel?repairs=0', {method: 'POST'})")
    open_gate()
    expect(page.locator("h1")).to_contain_text("Succeeded")


def a_failed_item_comes_first_and_runs_alone():
    run_until("each", "Failed")
    expect(page.locator("#task h3").last).to_contain_text("1 failed 204 succeeded")
    expect(page.locator("#task tbody a").first).to_have_text("one[203]")
    link("Next items →").click()
    expect(link("one[204]")).to_be_visible()
    link("← Previous items").click()
    link("one[203]").click()
    link("Run what failed again…").click()
    expect(page.locator("#due")).to_contain_text("1 of its 205 items")


def a_task_that_is_held_back_cannot_be_run():
    run_until("fails_once", "Failed")
    page.goto(f"{URL}/runs/1?task=last")
    expect(page.locator("#again")).to_have_count(0)
    page.goto(f"{URL}/runs/1/repair?task=last")
    expect(page.get_by_role("alert")).to_contain_text("held back")


def a_task_that_is_renamed_is_previewed_again_and_keeps_its_link():
    run_until("fails_once", "Failed")
    link("Repair…").click()
    button("Run 2 tasks").wait_for()
    deploy("task_key: shaky", "task_key: steady")
    deploy("test {{task.execution_count}} -gt 1 && ", "")
    button("Run 2 tasks").click()
    expect(page.get_by_role("alert")).to_contain_text("a deploy has changed what would run")
    expect(page.locator("#due .strong")).to_have_text(["steady", "last"])
    button("Run 2 tasks").click()
    expect(page.locator("#timeline tr", has_text="shaky").locator(".square")).to_have_attribute("title", "Failed")
    page.locator("#timeline").get_by_role("link", name="shaky").click()
    expect(page.locator("#task h2")).to_contain_text("Failed")
    open_gate()


def a_parent_names_what_it_waits_for_and_what_a_repair_runs():
    open_job("parent")
    expect(page.locator("#facts")).to_contain_text("Café São Paulo is still awaited")
    run_until("parent", "Failed")
    link("Repair…").click()
    expect(page.locator("#due")).to_contain_text("every task of fails_once")


def a_pause_tells_of_the_runs_that_are_queued():
    deploy("0 0 6 * * ?", "0/10 * * * * ?")
    start("held")
    open_job("held")
    expect(page.locator("#runs")).to_contain_text("Queued")
    button("Pause").click()
    expect(page.locator("#facts")).to_contain_text("queued before the pause")
    button("Cancel the queued runs").click()
    expect(page.locator("#runs")).not_to_contain_text("Queued")
    open_gate()


def resume_leaves_paused_what_the_yaml_paused():
    open_job("held")
    expect(page.locator("#facts")).to_contain_text("06:00:00 Asia/Tokyo")
    expect(page.locator("#facts time")).to_contain_text("18:00:00")
    button("Pause").click()
    button("Resume").click()
    button("Pause").wait_for()
    expect(page.locator("#facts .badge")).to_have_count(1)
    button("Pause").click()
    button("Resume").wait_for()
    deploy("Asia/Tokyo", "UTC")
    button("Pause").click()
    button("Resume").wait_for()
    deploy("- schedule: {", "- pause_status: PAUSED\n          schedule: {")
    expect(button("Switch on what was deployed paused")).to_be_visible()


def the_form_keeps_what_was_typed():
    open_job("held")
    link("Run with parameters").click()
    expect(page.get_by_label("p11")).to_have_value("v11")
    page.get_by_label("p11").fill("mine")
    page.get_by_label("Logical date").fill("soon")
    button("Start the run").click()
    expect(page.get_by_role("alert")).to_contain_text("not a date")
    page.get_by_label("Logical date").fill("now")
    button("Start the run").click()
    expect(page.locator("#facts")).to_contain_text("p11mine")
    start("held")
    expect(page.locator("#facts")).to_contain_text("allows 1 at a time")


def jobs_and_runs_are_found():
    for words, name in [("paulo CAFE", "Café São Paulo"), ("retried", "Café São Paulo"), ("loud", "loud")]:
        page.get_by_label("Search").fill(words)
        page.get_by_label("Search").press("Enter")
        page.wait_for_url(f"**q={words.replace(' ', '+')}")
        expect(page.locator("#jobs .strong")).to_have_text([name])
    run_until("fails_once", "Failed")
    start("held")
    button("Cancel").click()
    expect(page.locator("h1")).to_contain_text("Cancelled")
    for query, runs in [
        ("only=failed", ["#1"]),
        ("only=cancelled", ["#2"]),
        ("job=held", ["#2"]),
        ("last=2020-01-01", []),
    ]:
        page.goto(f"{URL}/runs?{query}")
        expect(page.locator("#runs a")).to_have_text(runs)
    page.goto(f"{URL}/runs?before=2")
    link("← Newer").click()
    expect(page.locator("#runs a")).to_have_text(["#2", "#1"])


def a_sign_in_keeps_the_destination():
    button("Sign out").click()
    page.get_by_label("Token").wait_for()
    page.goto(f"{URL}/runs?only=failed")
    for token in ("wrong", TOKEN):
        page.get_by_label("Token").fill(token)
        with page.expect_navigation():
            button("Sign in").click()
    expect(page).to_have_url(f"{URL}/runs?only=failed")


def a_task_shows_its_rows_and_its_plots():
    page.goto(f"{URL}/runs/1")
    expect(page.locator("#log")).to_contain_text("<b>Ulm</b>")
    expect(page.locator(".plot")).to_have_count(2)
    page.locator(".plot").first.scroll_into_view_if_needed()
    expect(page.locator(".plot").first).not_to_have_js_property("naturalWidth", 0)
    link("main.s.t").first.click(timeout=120_000)
    expect(page.locator("td")).to_have_text("<b>Ulm</b>")


with sync_playwright() as playwright:
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page(viewport=SCREENS[SCREEN], timezone_id="America/Sao_Paulo", ignore_https_errors=True)
    if SCREEN == "phone":
        page.context.new_cdp_session(page).send("Network.emulateNetworkConditions", SLOW_LINK)
    problems = []
    page.on("pageerror", lambda error: problems.append(error))
    page.goto(f"{URL}/login?token={TOKEN}")
    globals()[SCENARIO]()
    page.wait_for_load_state()
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), "the page is wider than the screen"
    assert not problems, problems
