"""One small book, built end to end in an awkward folder, and interrupted several times on the way."""

import base64
import functools
import io
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from itertools import product
from urllib.parse import unquote, urlsplit

import nbformat
import numpy as np
import pandas as pd
import psutil
import pypdf
import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import sync_playwright

from rrbayes.inference.sources import BOOK
from rrbayes.papers import claims
from rrbayes.report import catalogue, record, replication, tables
from rrbayes.study.run import Run

pytestmark = pytest.mark.slow
RUN = Run(seed=7, replicates=4)


def command(out, *more):
    options = ["--seed", "7", "--replicates", "4", "--out", str(out), *more]
    return [sys.executable, "-m", "rrbayes", "book", *options]


def build(out, *more):
    return subprocess.run(command(out, *more), capture_output=True, text=True)


def interrupt(out, ready, signal_number, meanwhile=lambda: None):
    """Signal a build once `ready`, and return the processes that it leaves running."""
    options = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    # Tests run in a shell's background inherit a deafness to Ctrl-C.
    options["preexec_fn"] = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(command(out), **options) as process:
        deadline = time.monotonic() + 600
        while not ready():
            assert process.poll() is None, process.stderr.read()
            assert time.monotonic() < deadline
            time.sleep(0.05)
        meanwhile()
        children = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(signal_number)
        assert process.wait(60) != 0
        _, alive = psutil.wait_procs(children, timeout=0 if signal_number == signal.SIGINT else 5)
        return [child for child in alive if child.status() != psutil.STATUS_ZOMBIE]


@pytest.fixture(scope="module")
def story(tmp_path_factory):
    out = tmp_path_factory.mktemp("book") / "mon résumé (2)"
    for folder in ("html", "tables", "staged", "cache"):
        (out / folder).mkdir(parents=True)
        (out / folder / "mine.dat").write_text("not the build's")
    seen = {"out": out}

    def executed(count):
        return lambda: len(list(out.glob("executed/appendix/*.ipynb"))) >= count

    seen["after Ctrl-C"] = interrupt(out, executed(3), signal.SIGINT)
    seen["after kill"] = interrupt(out, executed(30), signal.SIGKILL, lambda: seen.update(second=build(out)))
    for path in (next(out.glob("cache/*/*/0.parquet")), next(out.glob("executed/appendix/*.ipynb"))):
        os.truncate(path, 100)
    seen["after kill"] += interrupt(out, lambda: any(out.glob("doctrees/*/*.doctree")), signal.SIGKILL)
    seen["final"] = build(out)
    assert seen["final"].returncode == 0, seen["final"].stderr
    return seen


@pytest.fixture(scope="module")
def html(story):
    return story["out"] / "html"


def chapters(html):
    pages = [
        path for path in sorted(html.rglob("*.html")) if not path.relative_to(html).parts[0].startswith("_")
    ]
    examples = {path.stem.rsplit("-", 1)[0]: path for path in pages if path.parent.name == "appendix"}
    skipped = {"genindex", "search"}
    return [p for p in pages if p.parent.name != "appendix" and p.stem not in skipped] + list(
        examples.values()
    )


def test_interruptions_leave_no_process_running(story):
    assert story["after Ctrl-C"] == story["after kill"] == []


def test_a_second_build_in_the_same_folder_is_refused(story):
    assert story["second"].returncode == 1
    assert "Another build" in story["second"].stderr


def test_the_tables_equal_those_of_a_clean_run(story):
    sizes = {}
    for name, cells in replication.all_tables(RUN).items():
        written = (story["out"] / "tables" / f"{name}.csv").read_text()
        assert written == replication.for_export(cells).to_csv(index=False)
        sizes[name] = len(cells)
    assert list(sizes.values()) == [96, 48, 48, 48, 50, 24, 24]
    table2 = pd.read_csv(story["out"] / "tables/ordinal-table2.csv")
    assert list(table2)[:9] == [
        "p",
        "J",
        "n",
        "prior",
        "measure",
        "published",
        "replicated",
        "mcse",
        "verdict",
    ]
    every = pd.concat(map(pd.read_csv, story["out"].glob("tables/*.csv")))
    assert (
        every.explanation.notna() == (every.verdict == "differs")
    ).all() and every.explanation.notna().any()
    assert ((table2.verdict == "reconstructed") == ((table2.p == 2) & (table2.J == 3))).all()


def test_nothing_is_redone_and_nothing_of_the_users_is_lost(story):
    stored = {path: path.stat().st_mtime_ns for path in story["out"].glob("cache/*/*/*.parquet")}
    assert "Ran 0 of" in build(story["out"]).stdout
    assert stored == {path: path.stat().st_mtime_ns for path in story["out"].glob("cache/*/*/*.parquet")}
    assert len(list(story["out"].glob("*/mine.dat"))) == 4


def test_an_output_folder_that_cannot_be_made_is_a_clear_error(tmp_path):
    (tmp_path / "file").touch()
    done = build(tmp_path / "file" / "out")
    assert done.returncode == 1
    assert done.stderr.startswith("rrbayes:")
    assert str(tmp_path / "file") in done.stderr


def test_every_results_table_says_that_the_run_is_reduced(html):
    for page in ("ordinal/tables", "mixed/tables", "findings/readings", "findings/claims", "findings/mixed"):
        tables = BeautifulSoup((html / f"{page}.html").read_text(), "html.parser").select(".rr-table")
        assert tables
        assert all("Reduced run: 4 replicates" in table.figcaption.text for table in tables)
        assert all([a.text for a in table.select("a[download]")] == ["CSV", "LaTeX"] for table in tables)


def test_lessons_have_exercises_and_handouts_lack_their_solutions(story, html):
    handouts = sorted(story["out"].glob("lessons/*.ipynb"))
    assert len(handouts) == 12
    for week, handout in enumerate(handouts, start=1):
        page = BeautifulSoup((html / "lessons" / f"{handout.stem}.html").read_text(), "html.parser")
        solutions = page.select(".solution.dropdown")
        sources = ["".join(cell["source"]) for cell in json.loads(handout.read_bytes())["cells"]]
        text, numbers = (
            "\n".join(sources),
            [each.text.strip() for each in page.select(".exercise .caption-number")],
        )
        assert re.findall(r"\*\*(Exercise \d+)", text) == numbers and "```{" not in text
        links = [urlsplit(link).path for link in re.findall(r"\]\((\S+?\.(?:html|ipynb)\S*?)\)", text)]
        assert links and all((handout.parent / link).is_file() for link in links)
        names = [a["href"].rpartition("/")[2] for a in page.select("article a.download")]
        assert names == [handout.name, f"week-{week:02}.ipynb"] and "## Further reading" in text
        assert len(solutions) == sources.count("# Your solution") >= 3
        assert not {code.text.strip() for each in solutions for code in each.select(".cell_input pre")} & set(
            sources
        )


def soup(path):
    return BeautifulSoup(path.read_text(), "html.parser").article


def downloaded(table):
    text = base64.b64decode(table.select_one("a[download$='.csv']")["href"].partition(",")[2]).decode()
    assert "±" not in text
    return pd.read_csv(io.StringIO(text))


@functools.cache
def figures_in(path):
    parts = [downloaded(table).select_dtypes("number") for table in soup(path).select(".rr-table")]
    return np.concatenate([part.to_numpy(float).ravel() for part in parts])


def test_every_open_link_leads_to_its_rows_figures(html):
    checked = 0
    for path in chapters(html):
        for table in soup(path).select(".rr-table"):
            if not table.select("tbody a[href*='appendix/']"):
                continue
            data = downloaded(table)
            if "measure" in data:  # a published table's file has a line for each cell
                rows = [row for _, row in data.groupby(list(data.loc[:, :"measure"])[:-1], sort=False)]
                rows = [row.replicated.to_numpy() for row in rows]
            else:
                rows = list(data.select_dtypes("number").to_numpy(float))
            for row, line in zip(rows, table.select("tbody tr"), strict=True):
                shown = [figures_in(path.parent / a["href"]) for a in line.select("a[href*='appendix/']")]
                with np.errstate(all="ignore"):  # a gain's two notebooks show its two inputs
                    shown = 100 * (np.divide.outer(*shown) - 1) if len(shown) == 2 else shown[0]
                assert all(np.isclose(shown, value, 1e-7, equal_nan=True).any() for value in row), (
                    path,
                    line.text,
                )
                checked += 1
    assert checked > 180


def test_each_claims_link_leads_to_its_evidence(html):
    links = [a["href"] for a in soup(html / "index.html").find_all("a", string="Details")]
    findings = [*claims.ordinal_findings(RUN).values(), *claims.mixed_findings(RUN).values()]
    for link, finding in zip(map(urlsplit, links), findings, strict=True):
        section = soup(html / link.path).find(id=link.fragment).parent
        assert finding.evidence.replace("'", "’") in section.text


def test_appendix_pages_and_downloads_can_be_told_apart(html):
    runs, titles = catalogue.book_runs(RUN), set()
    for run in runs:
        page = soup(html / f"{run.page}.html")
        titles.add(page.h1.text)
        notebook = nbformat.read(html / "appendix" / page.select_one("a.download")["href"], 4)
        exec(notebook.cells[1].source, {}, values := {})
        assert (
            values == run.parameters
            and page.select_one(".cell_input").text.strip() == notebook.cells[1].source
        )
        assert page.select_one(f"a[href='../{run.home}.html']")
    names = [
        name
        for path in html.rglob("*.html")
        for name in re.findall(r'download="(.+?\.csv)"', path.read_text())
    ]
    assert len(titles) == len(runs) and len(set(names)) == len(names) > len(runs)


def test_the_article_has_the_books_figures(story, html):
    pdf = story["out"] / "article.pdf"
    pages = pypdf.PdfReader(pdf).pages
    text = re.sub(r"[\s\xad-]", "", "".join(page.extract_text() for page in pages))
    cells = replication.all_tables(RUN)
    wanted = [tables.tally(pd.concat(cells)), record.commit(), "Resumen", "Reduced run: 4 replicates"]
    wanted += [tables.figure(cell, 2) for cell in cells["ordinal-table2"].itertuples()]
    assert 8 <= len(pages) <= 12
    assert [each for each in wanted if re.sub(r"[\s-]", "", each) not in text] == []
    assert (
        html / soup(html / "article.html").select_one("a.download")["href"]
    ).read_bytes() == pdf.read_bytes()


def test_no_link_is_broken(html):
    for path in chapters(html):
        for anchor in BeautifulSoup(path.read_text(), "html.parser").select("article a[href]"):
            link = urlsplit(anchor["href"])
            if not link.scheme:
                target = path.parent / unquote(link.path) if link.path else path
                assert target.is_file(), (path, link)
                assert not link.fragment or f'id="{link.fragment}"' in target.read_text(), (path, link)


FAULTS = r"""() => {
  const article = document.querySelector("article"), faults = [];
  const prose = article.cloneNode(true);
  prose.querySelectorAll("pre, code, noscript, mjx-container, script, style").forEach(node => node.remove());
  const raw = prose.textContent.match(/\\[a-z(\[]+|\$[^$\s][^$]*\$|\{eval\}|\bnan\b|np\.float|Warning:/);
  if (raw) faults.push("raw text: " + raw[0]);
  if (article.querySelector("mjx-merror, .stderr, .traceback, .problematic")) faults.push("an error on show");
  if (document.documentElement.scrollWidth > innerWidth + 1) faults.push("the page scrolls sideways");
  for (const image of article.querySelectorAll("img"))
    if (!image.naturalWidth || image.alt.length < 15) faults.push("an image without a picture or alt text");
  for (const table of article.querySelectorAll("table")) {
    const box = table.parentElement, wide = table.getBoundingClientRect().width > box.clientWidth + 1;
    if (wide && getComputedStyle(box).overflowX !== "auto") faults.push("a cut-off table");
    if (wide && innerWidth > 1000 && box.matches(".rr-scroll")) faults.push("too wide for a laptop");
  }
  for (const box of article.querySelectorAll(".rr-scroll:has(.rr-reproduced)")) {
    box.scrollLeft = 1000;
    if (box.querySelector("td").getBoundingClientRect().left < 0) faults.push("row labels scroll away");
  }
  return faults;
}"""
FAINT = r"""() => {
  const pen = document.createElement("canvas").getContext("2d", { willReadFrequently: true });
  const light = (layers) => {
    for (const colour of ["white", ...layers]) { pen.fillStyle = colour; pen.fillRect(0, 0, 1, 1); }
    const [r, g, b] = [...pen.getImageData(0, 0, 1, 1).data].map(
      (c) => (c /= 255) <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const faint = new Set();
  for (const node of document.querySelectorAll("article *")) {
    if (![...node.childNodes].some((n) => n.nodeType === 3 && n.data.trim())) continue;
    if (!node.checkVisibility({ opacityProperty: true, visibilityProperty: true })) continue;
    if (node.closest("mjx-container, .headerlink")) continue;
    const behind = [];
    for (let n = node; n; n = n.parentElement) behind.unshift(getComputedStyle(n).backgroundColor);
    const ratio = light([...behind, getComputedStyle(node).color]) / light(behind);
    if (Math.max(ratio, 1 / ratio) < 4.5) faint.add(`${node.tagName}.${node.className}`);
  }
  return [...faint];
}"""


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on the path")
def test_every_chapter_reads_well_offline_at_laptop_and_phone_widths(html):
    faults = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_context(offline=True).new_page()
        page.on("requestfailed", lambda request: faults.append((page.url, request.url)))
        page.on("pageerror", lambda error: faults.append((page.url, error.message)))
        for width, path in product((1280, 390), chapters(html)):
            page.set_viewport_size({"width": width, "height": 800})
            page.goto(path.as_uri())
            page.evaluate("async () => { await window.MathJax?.startup?.promise; }")
            faults += [(path.name, width, fault) for fault in page.evaluate(FAULTS)]
        browser.close()
    assert faults == []


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on the path")
@pytest.mark.parametrize("theme", ["light", "dark"])
def test_text_stands_out_in_the_theme_that_the_device_asks_for(html, theme):
    faults = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_context(offline=True, color_scheme=theme).new_page()
        for path in chapters(html):
            page.goto(path.as_uri())
            assert page.evaluate("document.documentElement.dataset.theme") == theme
            faults += [(path.name, each) for each in page.evaluate(FAINT)]
        page.add_style_tag(content="article p { color: #888 !important; background: #777 }")
        assert page.evaluate(FAINT)
        browser.close()
    assert faults == []


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on the path")
def test_search_excerpts_are_prose_that_holds_the_word(html):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_context(offline=True).new_page()
        page.goto((html / "search.html").as_uri())
        text = (html / "findings/claims.html").read_text()
        excerpt = page.evaluate("text => Search.makeSearchSummary(text, ['cauchy'], '').textContent", text)
        browser.close()
    assert "Cauchy" in excerpt and "Contents" not in excerpt and "  " not in excerpt


def test_the_students_edition_leaves_no_solution_where_the_full_one_stood(story):
    """Last, as it changes the book."""
    out, sources = story["out"], [path.read_text("utf-8") for path in BOOK.rglob("*.md")]
    fenced = re.compile(
        r"\{solution-start\}.*?\{solution-end\}|tags\W+solution\W+.*?\n(?:```\n|\+\+\+)", re.DOTALL
    )
    rest = "".join(fenced.sub("", text) for text in sources)
    runs = (
        run
        for text in sources
        for part in fenced.findall(text)
        for run in re.findall(r"[a-z]+(?: [a-z]+){5}", part)
    )
    secrets = {run.encode() for run in runs if run not in rest} | {
        b"obedient_carriers",
        b"np.sqrt(2 / np.pi)",
    }

    def leaks():
        contents = {
            path: path.read_bytes() for path in out.rglob("*") if path.is_file() and "cache" not in path.parts
        }
        found = re.compile(b"|".join(map(re.escape, secrets)))
        return {path.relative_to(out).parts[0] for path, content in contents.items() if found.search(content)}

    def is_indexed():
        return '"classmat"' in (index := (out / "html/searchindex.js").read_text()), '"halfwai"' in index

    assert leaks() >= {"html", "solutions", "executed", "staged", "doctrees"} and is_indexed() == (True, True)
    handouts = {path: path.read_bytes() for path in out.glob("assignments/*.ipynb")}
    assert (done := build(out, "--no-solutions")).returncode == 0, done.stderr
    assert leaks() == set() and is_indexed() == (True, False)
    assert len(handouts) == 12 and all(path.read_bytes() == content for path, content in handouts.items())
    assert len(soup(out / "html/lessons/2b-mcmc.html").select(".exercise")) == 3
