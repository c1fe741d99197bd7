// The ranges and ticks of axes, and the room that their text needs.

const FONT = {
    family: 'Helvetica Neue, Helvetica, Arial, sans-serif',
    size: 12,
    color: '#1c1f23'
};

const textWidth = (() => {
    const canvas = document.createElement('canvas').getContext('2d');
    canvas.font = `${FONT.size}px ${FONT.family}`;
    return (text) => canvas.measureText(text).width;
})();

function shortened(text, width) {
    if (textWidth(text) <= width) return text;
    const letters = [...text];
    while (letters.length > 1 && textWidth(letters.join('') + '…') > width) letters.pop();
    return letters.join('') + '…';
}

/** What the axes and colour scales of each label must span. */
class Ranges {
    constructor(panels) {
        this.spans = new Map();
        for (const panel of panels) {
            if (panel.kind === 'heatmap') this.add('scale', panel.scale, panel.values);
            if (panel.kind !== 'plot') continue;
            for (const series of panel.series) {
                const halfBar = series.mark === 'bars' ? (series.x[1] - series.x[0] || 1) / 2 : 0;
                this.add('x', panel.x, series.x, halfBar ? series.x.map(() => halfBar) : series.xError);
                this.add('y', panel.y, series.y, series.yError);
                this.add('scale', panel.scale, series.values);
                if (panel.guide)
                    this.add('y', panel.y, panel.guide.level === null ? series.x : [panel.guide.level]);
            }
        }
    }

    add(side, axis, values, errors = []) {
        const span = this.of(side, axis);
        values.forEach((value, i) => {
            if (value === null) return;
            for (const end of [value, value - (errors[i] ?? 0), value + (errors[i] ?? 0)]) {
                if (axis.log && end <= 0) continue;
                span[0] = Math.min(span[0], end);
                span[1] = Math.max(span[1], end);
            }
        });
    }

    of(side, axis) {
        const key = axis.ownRange ? axis : `${side} ${axis.label}`;
        if (!this.spans.has(key)) this.spans.set(key, [Infinity, -Infinity]);
        return this.spans.get(key);
    }

    /** With a margin. */
    drawn(side, axis) {
        if (axis.names.length > 0) return [-0.5, axis.names.length - 0.5];
        this.add(side, axis, axis.includes);
        const [least, most] = this.of(side, axis);
        const span = [least, Math.min(most, axis.cap ?? most)];
        let [low, high] = least > most ? [0, 1] : axis.log ? span.map(Math.log10) : span;
        const margin = 0.04 * (high - low) || 0.04 * Math.abs(high) || 0.5;
        low -= margin;
        high += margin;
        return axis.log ? [10 ** low, 10 ** high] : [low, high];
    }
}

/** 1, 2 and 5 in each decade, or fewer where there are many decades. */
function logTicks([low, high]) {
    const decades = Math.log10(high / low);
    const steps = decades > 3 ? [1] : decades > 0.7 ? [1, 2, 5] : [1, 1.5, 2, 3, 4, 5, 6, 8];
    const ticks = [];
    for (let power = Math.floor(Math.log10(low)); 10 ** power <= high; ++power) {
        for (const step of steps) {
            const at = Number(`${step}e${power}`);
            if (at >= low && at <= high) ticks.push({at, label: at < 1e-4 ? at.toExponential() : String(at)});
        }
    }
    return ticks.length > 1 ? ticks : [];
}

/** The Plotly axis for `length` pixels, and the pixels that its tick labels need beside it. */
function axisOf(side, panel, ranges, length) {
    if (panel.kind === 'venn') return {axis: {visible: false, range: [-2, 2], fixedrange: true}, room: 0};
    const source = panel[side];
    const span = ranges.drawn(side, source);
    const range = source.log ? span.map(Math.log10) : span;
    const isMap = panel.kind === 'heatmap';
    const axis = {
        type: source.log ? 'log' : 'linear',
        range: isMap && side === 'y' ? [range[1], range[0]] : range,
        fixedrange: true,
        zeroline: false,
        showgrid: side === 'y' && !isMap,
        gridcolor: '#eceef0',
        showline: true,
        linecolor: '#777',
        mirror: isMap,
        ticks: 'outside',
        ticklen: 3,
        tickcolor: '#777',
        tickangle: 0,
        tickfont: {size: 11},
        nticks: Math.min(7, Math.ceil(length / (side === 'x' ? 45 : 32)) + 1),
    };
    const byName = source.ticks.length === 0 && source.names.length > 0;
    let ticks = byName ? source.names.map((label, at) => ({at, label})) : source.ticks;
    if (ticks.length === 0 && source.log) ticks = logTicks(span);
    if (ticks.length === 0) return {axis, room: side === 'x' ? 20 : 44};

    ticks = ticks.map(({at, label}) => ({at, label: shortened(label, 140)}));
    const widest = ticks.reduce((width, tick) => Math.max(width, textWidth(tick.label)), 0);
    const slanted = side === 'x' && source.names.length > 0 && (widest > 25 || source.inPlace) &&
        widest + 4 > length / ticks.length;
    const pixel = (at) => length * ((source.log ? Math.log10(at) : at) - range[0]) / (range[1] - range[0]);
    const half = (tick) => side === 'y' || slanted ? 6 : textWidth(tick.label) / 2 + 2.5;
    let taken = -Infinity;
    ticks = ticks.filter((tick) => {
        if (pixel(tick.at) - half(tick) < taken) return false;
        taken = pixel(tick.at) + half(tick);
        return true;
    });
    Object.assign(axis, {
        tickmode: 'array',
        tickvals: ticks.map((tick) => tick.at),
        // A slanted label must not leave the figure on the left.
        ticktext:
            ticks.map(({at, label}) => literal(slanted ? shortened(label, 1.3 * (pixel(at) + 60)) : label)),
        tickangle: slanted ? -40 : 0,
    });
    return {axis, room: side === 'y' ? widest + 10 : slanted ? 16 + 0.62 * widest : 20};
}
