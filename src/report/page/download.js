// A figure as a file: what is drawn as SVG, and its numbers as CSV.

/** As `spide export` writes it: text that a spreadsheet would run as a formula gets an apostrophe. */
function csvField(value) {
    if (value === null || value === undefined) return 'NA';
    const text = String(value);
    if (/^-?\d+(\.\d+)?(e[-+]?\d+)?$/.test(text)) return text;
    const guarded = /^['\s]*[=+\-@]/.test(text) ? `'${text}` : text;
    return /[",;\t\r\n]|^ | $/.test(guarded) ? `"${guarded.replaceAll('"', '""')}"` : guarded;
}

/** Each row is a list of [column, value]. */
function csvRows(panel) {
    if (panel.kind === 'venn') {
        return panel.counts.map(
            (count, i) => [...panel.sets.map((set, bit) => [set, (i + 1) >> bit & 1 ? 'TRUE' : 'FALSE']), [
                'count', count
            ]]);
    }
    if (panel.kind === 'heatmap') {
        const width = panel.x.names.length;
        return panel.values.map(
            (value, i) => [
                [panel.x.column, panel.x.names[i % width]],
                [panel.y.column, panel.y.names[Math.floor(i / width)]], [panel.scale.column, value],
                ...panel.outlined.length > 0 ? [['outlined', panel.outlined[i]]] : []]);
    }
    return panel.series.flatMap((series) => {
        const columns = [
            ['point', series.labels],
            [panel.x.column, series.x.map((x) => panel.x.names[x] ?? x)],
            [`${panel.x.column}_se`, series.xError],
            [panel.y.column, series.y],
            ['se', series.yError],
            ['n', series.n],
            [panel.scale.column, series.values],
        ].filter(([, values]) => values.length > 0);
        return series.x.map(
            (_, i) => [...series.keys, ...columns.map(([name, values]) => [name, values[i]])]);
    });
}

/** The names of the columns, and then a row for each value that is drawn. */
function figureValues(figure, hidden) {
    const rows = visibleRows(figure, hidden)
                     .flatMap((row) => row.panels)
                     .flatMap((panel) => csvRows(panel).map((row) => new Map([...panel.keys, ...row])));
    const columns = [...new Set(rows.flatMap((row) => [...row.keys()]))];
    return [columns, ...rows.map((row) => columns.map((column) => row.get(column)))];
}

function figureCsv(figure, hidden) {
    return figureValues(figure, hidden).map((fields) => fields.map(csvField).join(',') + '\n').join('');
}

/**
 * Such as "all-type-i-error-fdr-0.05": the report's file, the figure's title, and its level if it has one.
 */
function figureFileName(figure) {
    // Unlike decodeURIComponent, this takes a stray % in a file's name.
    const file = new URLSearchParams(`file=${location.pathname.split('/').at(-1)}`).get('file');
    const report = file.replace(/\.html?$/i, '');
    const words = `${report} ${figure.title}`.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
    const level = new Map(figure.rows[0]?.panels[0]?.keys).get('fdr');
    return [...words.join('-')].slice(0, 120).join('') + (level ? `-fdr-${level}` : '');
}

async function figureSvg(canvas) {
    const {width, height} = canvas.layout;
    return Plotly.toImage(canvas, {format: 'svg', width, height, imageDataOnly: true});
}

function download(name, type, text) {
    const link = document.createElement('a');
    link.href = URL.createObjectURL(new Blob([text], {type}));
    link.download = name;
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60000);
}
