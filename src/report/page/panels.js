// One panel of each kind as Plotly traces. include/spide/report/figure.hpp describes the fields.

// From the palettes of Okabe and Ito and of Paul Tol, with one blue among the first ten. There is one symbol
// fewer, so that the first 110 arms all differ.
const ARM_COLOURS = [
    '#000000', '#0072b2', '#e69f00', '#009e73', '#cc79a7', '#d55e00', '#888888', '#882255', '#999933',
    '#aa4499', '#56b4e9'
];
const ARM_SYMBOLS = [
    'square', 'circle', 'triangle-up', 'diamond', 'triangle-down', 'x', 'cross', 'pentagon', 'star',
    'hourglass'
];
// Paul Tol's too, and unlike those of the first arms.
const GROUP_COLOURS =
    ['#44aa99', '#aa3377', '#ccbb44', '#332288', '#88ccee', '#117733', '#cc6677', '#555555'];
const DASHES = ['solid', '7px,4px', '9px,3px,2px,3px', '14px,4px', '3px,2px'];
const FAINT = '#c9cdd1';
const PLAIN = '#4a5560';
const OUTLINE = '#ff3b6b';
const GUIDE = {
    color: '#777',
    width: 1.2,
    dash: '2px,3px'
};

/** Plotly reads its text as a small subset of HTML. */
function literal(text) {
    return text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
}

function cyclic(items, place) { return items[place % items.length]; }

/** Past the palette, hues follow each other at the golden angle. */
function groupColour(place) {
    return GROUP_COLOURS[place] ?? `hsl(${Math.round(place * 137.5) % 360}, 70%, ${35 + place % 3 * 15}%)`;
}

function brief(number) { return String(Number(number?.toPrecision(3) ?? NaN)); }

/** How arms, groups and styles look in one figure. */
class Looks {
    constructor(arms, allSeries) {
        const distinct = (texts) => [...new Set(texts)];
        this.arms = arms;
        this.groups = distinct(allSeries.filter((s) => s.ink === 'group').map((s) => s.name));
        this.styles = distinct(allSeries.map((s) => s.style).filter(Boolean));
    }

    armColour(name) { return cyclic(ARM_COLOURS, this.arms.indexOf(name)); }

    of({mark, ink, name, style}) {
        const place = Math.max(0, this.styles.indexOf(style));
        const color = ink === 'arm' ? this.armColour(name) :
            ink === 'group'         ? groupColour(this.groups.indexOf(name)) :
            ink === 'faint'         ? FAINT :
                                      PLAIN;
        const shape = ink === 'arm' ? cyclic(ARM_SYMBOLS, this.arms.indexOf(name)) : 'circle';
        const symbol = shape + cyclic(['', '-open', '-open-dot'], place);
        return {
            mode: {means: 'lines+markers', curve: 'lines'}[mark] ?? 'markers',
            line: {color, width: 1.6, dash: cyclic(DASHES, place)},
            marker: {color, symbol, size: mark === 'cloud' ? 4 : 7},
        };
    }
}

function colourScale(scale, [low, high], armColour) {
    if (scale.kind === 'mask') {
        return {colorscale: [[0, 'white'], [0.5, FAINT], [1, armColour]], min: 0, max: 2};
    }
    if (scale.kind === 'classes') {
        const colours = [...ARM_COLOURS.slice(1), ...GROUP_COLOURS];
        const band = (_, i) => [i, i + 1].map((end) => [end / high, cyclic(colours, i)]);
        return {colorscale: Array.from({length: high}, band).flat(), min: 0.5, max: high + 0.5};
    }
    if (scale.kind === 'sequential') return {colorscale: 'Viridis', min: low, max: high};
    const reach = Math.max(-low, high);
    return {colorscale: [[0, '#2166ac'], [0.5, '#ebebeb'], [1, '#b2182b']], min: -reach, max: reach};
}

function hoverTexts(panel, series) {
    return series.x.map(
        (x, i) => [series.name,
                   series.style,
                   series.labels[i],
                   `${panel.x.label}: ${panel.x.names[x] ?? brief(x)}`,
                   `${panel.y.label}: ${brief(series.y[i])}` +
                       (series.yError[i] ? ` ± ${brief(series.yError[i])}` : ''),
    ].filter(Boolean).map(literal)
                      .join('<br>'));
}

function seriesTrace(panel, series, place, {looks, ranges, colourBar, panelWidth}) {
    const trace = {type: 'scatter', x: series.x, y: series.y, hoverinfo: 'skip', ...looks.of(series)};
    const color = trace.line.color;
    if (series.mark === 'bars') {
        const opacity = panel.series.length > 1 ? 0.7 : 1;
        return {type: 'bar', x: series.x, y: series.y, hoverinfo: 'x+y', marker: {color, opacity}};
    }
    if (series.mark === 'cloud') {
        const n = panel.series.reduce((total, each) => total + each.x.length, 0);
        const usual = n > 600 ? {size: 3.5, opacity: 0.7} : {size: Math.min(5.5, panelWidth / 42)};
        Object.assign(
            trace.marker,
            panel.nCells ? {size: Math.min(8, 0.5 * panelWidth / Math.sqrt(panel.nCells))} : usual);
    }
    if (series.mark !== 'cloud' || series.labels.length > 0) {
        Object.assign(trace, {hoverinfo: 'text', text: hoverTexts(panel, series), cliponaxis: false});
    }
    if (series.ink === 'scale') {
        const {colorscale, min, max} = colourScale(panel.scale, ranges.of('scale', panel.scale));
        Object.assign(trace.marker, {color: series.values, colorscale, cmin: min, cmax: max, ...colourBar});
    }
    if (panel.x.names.length > 0 && !panel.x.inPlace) {
        // The series that share a category stand side by side in it.
        const isSpread = panel.series.some((other) => other.x.length > 1);
        const peers = panel.series.filter((other) => isSpread || other.x[0] === series.x[0]);
        const n = peers.length;
        const shift = (peers.indexOf(series) - (n - 1) / 2) * Math.min(0.7 / n, 0.2);
        Object.assign(trace, {mode: 'markers', x: series.x.map((x) => x + shift)});
    } else if (series.mark === 'means') {
        // A pixel or two apart, so that no error bar hides another.
        const n = panel.series.length;
        const share = (place - (n - 1) / 2) * Math.min(2.5 / panelWidth, 0.045 / n);
        const [low, high] = ranges.drawn('x', panel.x);
        trace.x = series.x.map((x) => panel.x.log ? x * (high / low) ** share : x + share * (high - low));
    }
    for (const [key, array] of [['error_x', series.xError], ['error_y', series.yError]]) {
        if (array.length > 0) trace[key] = {type: 'data', array, color, thickness: 1, width: 2};
    }
    return trace;
}

function guideTrace(panel, ranges) {
    const [low, high] = ranges.drawn('x', panel.x);
    const x = [low, high];
    const level = panel.guide.level;
    return {
        type: 'scatter',
        mode: 'lines',
        hoverinfo: 'skip',
        line: GUIDE,
        x,
        y: level === null ? x : [level, level]
    };
}

function heatmapTrace(panel, {looks, ranges, colourBar}) {
    const width = panel.x.names.length;
    const {colorscale, min, max} =
        colourScale(panel.scale, ranges.of('scale', panel.scale), looks.armColour(panel.arm) ?? PLAIN);
    return {
        type: 'heatmap',
        z: panel.y.names.map((_, row) => panel.values.slice(row * width, (row + 1) * width)),
        colorscale,
        zmin: min,
        zmax: max,
        hoverinfo: 'z',
        zhoverformat: '.3~g',
        ...colourBar,
    };
}

/** The edges between the outlined cells of a heatmap and the rest. */
function outlineTrace(panel) {
    const [width, height] = [panel.x.names.length, panel.y.names.length];
    const inside = (column, row) =>
        column >= 0 && column < width && panel.outlined[row * width + column] === 1;
    const [x, y] = [[], []];
    for (let row = 0; row <= height; ++row) {
        for (let column = 0; column <= width; ++column) {
            for (const [across, down] of [[0, 1], [1, 0]]) {
                if (inside(column, row) === inside(column - down, row - across)) continue;
                x.push(column - 0.5, column - 0.5 + across, null);
                y.push(row - 0.5, row - 0.5 + down, null);
            }
        }
    }
    return {type: 'scatter', mode: 'lines', hoverinfo: 'skip', line: {color: OUTLINE, width: 1.5}, x, y};
}

/** Three circles of radius 1, on axes from -2 to 2. */
function vennTraces(panel) {
    const directions = [150, 30, 270].map((degrees) => degrees * Math.PI / 180);
    const at = (angle, distance) => [distance * Math.cos(angle), distance * Math.sin(angle) + 0.1];
    const texts = (places, text, size) => ({
        type: 'scatter',
        mode: 'text',
        hoverinfo: 'skip',
        cliponaxis: false,
        text,
        textfont: {size},
        x: places.map(([x]) => x),
        y: places.map(([, y]) => y),
    });
    const circles = directions.map((direction, i) => {
        const [x, y] = at(direction, 0.6);
        const angles = Array.from({length: 73}, (_, step) => step * Math.PI / 36);
        return {
            type: 'scatter',
            mode: 'lines',
            hoverinfo: 'skip',
            fill: 'toself',
            fillcolor: GROUP_COLOURS[i] + '33',
            line: {color: GROUP_COLOURS[i], width: 1.5},
            x: angles.map((angle) => x + Math.cos(angle)),
            y: angles.map((angle) => y + Math.sin(angle)),
        };
    });
    const [a, b, c] = directions;
    const between = (opposite) => at(opposite + Math.PI, 0.74);
    const regions = [at(a, 1.1), at(b, 1.1), between(c), at(c, 1.1), between(b), between(a), at(0, 0)];
    return [
        ...circles, texts(regions, panel.counts.map(String), 13),
        texts([[-0.95, 1.65], [0.95, 1.65], [0, -1.75]], panel.sets.map(literal), 11)
    ];
}

/** `context` holds the figure's looks, ranges and panel width, and the panel's colour bar settings. */
function panelTraces(panel, context) {
    if (panel.kind === 'venn') return vennTraces(panel);
    if (panel.kind === 'heatmap')
        return [heatmapTrace(panel, context), ...panel.outlined.length > 0 ? [outlineTrace(panel)] : []];
    const traces = panel.series.map((series, place) => seriesTrace(panel, series, place, context));
    return panel.guide ? [guideTrace(panel, context.ranges), ...traces] : traces;
}
