"""One SVG chart: the rows a second of each client, with a panel for each server's snapshot and backlog."""

from xml.sax.saxutils import escape

CASES = ("snapshot", "backlog")
PANEL_WIDTH, LABEL_WIDTH, BAR_WIDTH, LINE_HEIGHT, MARGIN = 480, 170, 180, 20, 16
OWN_COLOUR, PEER_COLOUR = "#1f6feb", "#9aa4af"


def text(x, y, words, style=""):
    return f'<text x="{x:.0f}" y="{y}"{style}>{escape(words)}</text>'


def rate(result):
    return result.rows / result.median()


def panel(results):
    """Each panel has its own scale."""
    first, fastest = results[0], max(map(rate, results))
    yield text(0, 14, f"{first.server}: {first.case} of {first.rows:,} rows", ' font-weight="bold"')
    for line, result in enumerate(results, start=1):
        top, width = line * LINE_HEIGHT + 4, BAR_WIDTH * rate(result) / fastest
        colour = OWN_COLOUR if result.label.startswith("rowtap") else PEER_COLOUR
        yield text(LABEL_WIDTH - 6, top + 11, result.label, ' text-anchor="end"')
        yield f'<rect x="{LABEL_WIDTH}" y="{top}" width="{width:.1f}" height="14" fill="{colour}"/>'
        yield text(
            LABEL_WIDTH + width + 6, top + 11, f"{rate(result) / 1000:,.0f}, {result.median('peak_mib'):,.0f} MiB"
        )


def svg(results):
    parts = [text(MARGIN, MARGIN + 10, "Thousands of rows a second (longer is faster), and the client's peak memory")]
    top = MARGIN + 24
    for server in results.servers():
        panels = [found for case in CASES if (found := results.of(server, case))]
        for column, found in enumerate(panels):
            parts += [f'<g transform="translate({MARGIN + column * PANEL_WIDTH} {top})">', *panel(found), "</g>"]
        top += max((len(found) + 2 for found in panels), default=0) * LINE_HEIGHT
    size = f'width="{len(CASES) * PANEL_WIDTH + MARGIN}" height="{top}"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12" fill="#1f2328">'
    return "\n".join([head, f'<rect {size} fill="#fff"/>', *parts, "</svg>\n"])
