// A figure's panels, arranged for a width, as the data and layout of one Plotly chart.

const TITLE_HEIGHT = 20;

function withoutArms(panel, hidden) {
    if (panel.series)
        return {...panel, series: panel.series.filter(({ink, name}) => ink !== 'arm' || !hidden.has(name))};
    if (!panel.arms?.length) return panel;
    const isShown = (_, place) => !hidden.has(cyclic(panel.arms, place));
    const x = {...panel.x, names: panel.x.names.filter(isShown)};
    return {...panel, x, values: panel.values.filter(isShown)};
}

/** The figure's rows without the arms that are switched off. */
function visibleRows(figure, hidden) {
    const visiblePanels = (row) => row.panels.filter((panel) => !hidden.has(panel.arm))
                                       .map((panel) => withoutArms(panel, hidden))
                                       .filter((panel) => (panel.series ?? panel.values)?.length !== 0);
    return figure.rows.map((row) => ({...row, panels: visiblePanels(row)}))
        .filter((row) => row.panels.length > 0);
}

/** What the data say, of the arms that are switched on: a line for each measure. */
function findingText(figure, hidden) {
    const text = (value) => (Math.abs(value) < 100 ? brief(value) : value.toFixed(0)).replace(/^-/, '−');
    const extents = figure.extents.filter(({arm}) => !hidden.has(arm));
    const sentences = [...new Set(extents.map(({measure}) => measure))].map((measure) => {
        const own = extents.filter((extent) => extent.measure === measure);
        const top = own.reduce((a, b) => b.highest > a.highest ? b : a);
        const [low, high] = [Math.min(...own.map(({lowest}) => lowest)), top.highest].map(text);
        const total = (field) => own.reduce((sum, extent) => sum + extent[field], 0);
        const judged = total('nJudged');
        const range =
            low === high ? `is ${low}` : `runs from ${low} to ${high}, and is highest for ${top.highestFor}`;
        const above = `${total('nAbove')} of ${judged} mean${judged === 1 ? '' : 's'}`;
        return `${measure} ${range}.` +
            (judged > 0 ? ` It exceeds the nominal level by more than chance in ${above}.` : '');
    });
    return [figure.finding, ...sentences].filter(Boolean).join('\n');
}

/** The name and look of each entry of the legend. */
function legendEntries(panels, looks) {
    const allSeries = panels.flatMap((panel) => panel.series ?? []);
    const entries = new Map();
    const rank = (series) => series.ink === 'arm' ? looks.arms.indexOf(series.name) : 0;
    for (const series of [...allSeries].sort((a, b) => rank(a) - rank(b))) {
        const look = looks.of({...series, style: ''});
        look.marker.size = 8;
        const inTitle = panels.some((panel) => series.ink === 'arm' && panel.title === series.name);
        if (series.name && !inTitle) entries.set(`name ${series.name}`, {name: series.name, ...look});
    }
    for (const {mark, style} of allSeries) {
        if (style) entries.set(`style ${style}`, {name: style, ...looks.of({mark, ink: 'plain', style})});
    }
    if (panels.every((panel) => panel.x?.names.length > 0))
        entries.forEach((entry) => entry.mode = 'markers');
    for (const {guide} of panels) {
        if (guide) entries.set(`guide ${guide.label}`, {name: guide.label, mode: 'lines', line: GUIDE});
    }
    return [...entries.values()];
}

/** A grid of equal panels, in pixels from the top left. */
class Sheet {
    constructor(figure, rows, width, ranges) {
        const panels = rows.flatMap((row) => row.panels);
        const hasBar = (panel) => Boolean(panel.scale?.label) && panel.scale.kind !== 'mask';
        this.hasBar = hasBar;
        const room = (panel) => axisOf('y', panel, ranges, 200).room;
        this.left = Math.max(...panels.map(room)) + 20;
        // Panels that repeat their neighbour's y axis need no room for it.
        this.sharesY = rows.every(
            (row) => row.panels.every(({y}) => !y?.ownRange && y?.label === row.panels[0].y?.label));
        this.gap = this.sharesY ? (panels[0].kind === 'heatmap' ? 22 : 14) : this.left + 12;
        const right = panels.some(hasBar) ? 80 : 12;
        const usable = width - this.left - right + this.gap;
        const longest = Math.max(...rows.map((row) => row.panels.length));
        const fitting = Math.max(1, Math.floor(usable / ((figure.square ? 105 : 120) + this.gap)));
        this.columns = Math.ceil(longest / Math.ceil(longest / fitting));
        const isMap = panels[0].kind === 'heatmap' && !figure.square;
        const widest = figure.square ? figure.widest ?? 260 :
            isMap                    ? Infinity :
            this.columns === 1       ? 620 :
                                       460;
        this.panelWidth = Math.min(widest, usable / this.columns - this.gap);
        const aspect = panels[0].kind === 'heatmap' ? panels[0].y.names.length / panels[0].x.names.length : 1;
        if (figure.square && aspect > 1.5) this.panelWidth *= Math.max(1.5 / aspect, 0.5);
        this.panelHeight = figure.square ? this.panelWidth * Math.min(Math.max(aspect, 0.2), 3) :
            isMap                        ? Math.max(120, 26 * panels[0].y.names.length) :
                    Math.max(165, Math.min(rows.length > 2 ? 200 : 290, 0.7 * this.panelWidth));
        this.width = Math.min(width, Math.max(640, this.x(this.columns) - this.gap + right));
    }

    x(column) { return this.left + column * (this.panelWidth + this.gap); }
}

/** Lays out what fits on each line. Returns the pixels taken. */
function placeLegend(entries, width, add) {
    let [x, y] = [0, 10];
    for (const entry of entries) {
        const name = shortened(entry.name, width - 60);
        const sample = entry.mode === 'markers' ? 12 : 30;
        const needed = sample + 5 + textWidth(name) + 16;
        if (x > 0 && x + needed > width) [x, y] = [0, y + 19];
        add(entry, name, x + 2, y, sample);
        x += needed;
    }
    return entries.length > 0 ? y + 18 : 4;
}

/** Null if every panel is switched off. */
function plotlyChart(figure, arms, hidden, pageWidth) {
    const rows = visibleRows(figure, hidden);
    if (rows.length === 0) return null;
    const panels = rows.flatMap((row) => row.panels);
    const looks =
        new Looks(arms, figure.rows.flatMap((row) => row.panels).flatMap((panel) => panel.series ?? []));
    const ranges = new Ranges(panels);
    const sheet = new Sheet(figure, rows, pageWidth, ranges);
    const {width, panelWidth, panelHeight} = sheet;
    const titleWidth = panelWidth + Math.min(sheet.gap, 22) - 6;
    const titleSize = panels.some(({title}) => textWidth(title) > titleWidth) ? 10.5 : FONT.size;

    // The first pair of axes counts pixels over the whole figure, and holds the legend and the titles.
    const data = [];
    const annotations = [];
    const write = (text, x, y, more) =>
        annotations.push({text, x, y, xref: 'x', yref: 'y', showarrow: false, borderpad: 0, ...more});
    let top = placeLegend(legendEntries(panels, looks), width, (entry, name, x, y, sample) => {
        const base = {type: 'scatter', hoverinfo: 'skip'};
        if (entry.mode.includes('lines'))
            data.push({...base, mode: 'lines', line: entry.line, x: [x, x + sample], y: [y, y]});
        if (entry.mode.includes('markers'))
            data.push({...base, mode: 'markers', marker: entry.marker, x: [x + sample / 2], y: [y]});
        write(literal(name), x + sample + 5, y, {xanchor: 'left'});
    });
    data.push({type: 'scatter', x: [], y: []});

    const placed = [];
    for (const [i, row] of rows.entries()) {
        if (row.title && row.title !== rows[i - 1]?.title) {
            write(`<b>${literal(shortened(row.title, 0.88 * width))}</b>`, 2, top + 12, {xanchor: 'left'});
            top += TITLE_HEIGHT + 4;
        }
        for (let first = 0; first < row.panels.length; first += sheet.columns) {
            const line = row.panels.slice(first, first + sheet.columns);
            top += line.some((panel) => panel.title) ? TITLE_HEIGHT : 6;
            let below = 0;
            line.forEach((panel, column) => {
                const left = sheet.x(column);
                const centre = left + panelWidth / 2;
                const x = axisOf('x', panel, ranges, panelWidth);
                const y = axisOf('y', panel, ranges, panelHeight);
                const title = shortened(panel.title, titleWidth * FONT.size / titleSize);
                if (title) write(literal(title), centre, top - 11, {font: {size: titleSize}});
                if (panel.x) write(literal(panel.x.label), centre, top + panelHeight + x.room + 8);
                if (sheet.sharesY && column > 0) {
                    y.axis.showticklabels = false;
                } else if (panel.y) {
                    write(
                        literal(panel.y.label), left - sheet.left + 9, top + panelHeight / 2,
                        {textangle: -90});
                }
                placed.push({panel, left, top, x: x.axis, y: y.axis, endsLine: column === line.length - 1});
                below = Math.max(below, panel.x ? x.room + 24 : 0);
            });
            top += panelHeight + below;
        }
    }

    const height = Math.ceil(top);
    const layout = {
        width,
        height,
        annotations,
        font: FONT,
        margin: {l: 0, r: 0, t: 0, b: 0, autoexpand: false},
        showlegend: false,
        hovermode: 'closest',
        dragmode: false,
        barmode: 'overlay',
        bargap: 0.08,
        paper_bgcolor: 'white',
        plot_bgcolor: 'rgba(0,0,0,0)',
        xaxis: {visible: false, fixedrange: true, range: [0, width]},
        yaxis: {visible: false, fixedrange: true, range: [height, 0]},
    };
    placed.forEach(({panel, left, top, x, y, endsLine}, i) => {
        const [xaxis, yaxis] = [`x${i + 2}`, `y${i + 2}`];
        const [right, bottom] = [left + panelWidth, top + panelHeight];
        layout[`xaxis${i + 2}`] = {...x, anchor: yaxis, domain: [left / width, right / width]};
        layout[`yaxis${i + 2}`] = {...y, anchor: xaxis, domain: [1 - bottom / height, 1 - top / height]};
        const colourBar = {
            showscale: endsLine && sheet.hasBar(panel),
            colorbar: {
                x: (right + 10) / width,
                y: 1 - top / height,
                xanchor: 'left',
                yanchor: 'top',
                xpad: 0,
                ypad: 0,
                len: panelHeight / height,
                thickness: 10,
                outlinewidth: 0,
                tickfont: {size: 11},
                ...panel.scale?.kind === 'classes' && {tick0: 1, dtick: 1},
                title: {text: literal(panel.scale?.label ?? ''), side: 'right', font: FONT},
            },
        };
        for (const trace of panelTraces(panel, {looks, ranges, colourBar, panelWidth}))
            data.push({...trace, xaxis, yaxis});
    });
    return {data, layout};
}
