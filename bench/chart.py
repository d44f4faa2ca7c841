"""Bar charts as SVG."""

import html
from collections.abc import Mapping, Sequence

COLOURS = ("#0072b2", "#e69f00", "#999999")
LEFT, WIDTH, BAR = 120, 520, 13


def bars(title: str, values: Mapping[str, Mapping[str, float]]) -> str:
    """One cluster for each key, the largest first, with one bar for each series that has a value there."""
    series = sorted({name for cluster in values.values() for name in cluster})
    scale = WIDTH / max(value for cluster in values.values() for value in cluster.values())
    parts = [f'<text x="10" y="20" font-weight="bold">{title}</text>']
    y = 30
    for name, colour in zip(series, COLOURS, strict=False):
        parts.append(f'<rect x="{LEFT}" y="{y}" width="11" height="11" fill="{colour}"/>')
        parts.append(f'<text x="{LEFT + 16}" y="{y + 10}">{name}</text>')
        y += 16
    for label, cluster in sorted(values.items(), key=lambda item: -max(item[1].values())):
        y += 10
        parts.append(f'<text x="{LEFT - 8}" y="{y + 11}" text-anchor="end">{label}</text>')
        for name, colour in zip(series, COLOURS, strict=False):
            if name in cluster:
                width = round(cluster[name] * scale)
                parts.append(f'<rect x="{LEFT}" y="{y}" width="{width}" height="{BAR - 1}" fill="{colour}"/>')
                parts.append(f'<text x="{LEFT + width + 4}" y="{y + 10}">{cluster[name]:,.0f}</text>')
                y += BAR
    size = f'width="{LEFT + WIDTH + 60}" height="{y + 12}"'
    start = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">'
    return "\n".join([start, f'<rect {size} fill="white"/>', *parts, "</svg>"]) + "\n"


# These have enough contrast on a white page and on a dark one.
PEER_COLOURS, TEXT = ("#e8590c", "#4c8dd6", "#98a2ad"), "#768390"


def text_at(x: float, y: float, text: str, attributes: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {attributes}>{html.escape(text, quote=False)}</text>'


def bar_group(x: int, y: int, values: Mapping[str, float], scale: float, colours: Mapping[str, str], unit: str) -> str:
    """One bar for each value, with that value after it. The first is emphasised."""
    parts = []
    for index, (name, value) in enumerate(values.items()):
        top, width = y + index * 15, value * scale
        parts.append(f'<rect x="{x}" y="{top}" width="{width:.0f}" height="12" rx="2" fill="{colours[name]}"/>')
        style = f'fill="{colours[name]}" font-weight="bold"' if index == 0 else ""
        parts.append(text_at(x + width + 6, top + 10.5, f"{value:.{int(min(values.values()) < 50)}f} {unit}", style))
    return "\n".join(parts)


def peers(times: Mapping[str, Mapping[str, float]], sizes: Mapping[str, float], notes: Sequence[str]) -> str:
    """Each model's milliseconds in two columns, and the runtimes' megabytes. Each model has a scale of its own."""
    colours = dict(zip(sizes, PEER_COLOURS, strict=True))
    heading = 'font-size="14" font-weight="bold"'
    parts = [
        text_at(0, 16, "Time for one call on two threads", heading),
        text_at(590, 16, "Size without weights", heading),
    ]
    rows = (len(times) + 1) // 2
    for index, (model, values) in enumerate(times.items()):
        x, y = index // rows * 285, 44 + index % rows * 74
        parts += [text_at(x, y, model), bar_group(x, y + 7, values, 195 / max(values.values()), colours, "ms")]
    parts.append(bar_group(590, 51, sizes, 150 / max(sizes.values()), colours, "MB"))
    for index, (name, colour) in enumerate(colours.items()):
        parts.append(f'<rect x="590" y="{199 + index * 17}" width="12" height="12" rx="2" fill="{colour}"/>')
        parts.append(text_at(608, 209.5 + index * 17, name))
    bottom = 44 + rows * 74
    parts += [text_at(0, bottom + index * 15, note, 'font-size="11"') for index, note in enumerate(notes)]
    height = bottom + len(notes) * 15
    size = f'width="820" height="{height}" viewBox="-6 0 820 {height}"'
    start = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12" fill="{TEXT}">'
    return "\n".join([start, *parts, "</svg>"]) + "\n"
