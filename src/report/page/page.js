// Builds the document from the page's JSON, in which all text is plain, and keeps its figures drawn.

const page = JSON.parse(document.getElementById('page').textContent);
const hiddenArms = new Set();
const armColour = (name) => new Looks(page.arms, []).armColour(name);

/** Strings among the children become text, never markup. */
function element(tag, properties, ...children) {
    const made = Object.assign(document.createElement(tag), properties);
    made.append(...children);
    return made;
}

/** Draws one figure at a time, nearest to the reader first, so that the page answers meanwhile. */
const painter = {
    waiting: new Set(),

    add(views) {
        const isIdle = this.waiting.size === 0;
        for (const view of views) {
            this.waiting.add(view);
            view.reserve();
        }
        if (isIdle && this.waiting.size > 0) setTimeout(() => this.next());
    },

    next() {
        const distance = (view) => {
            const {top, bottom} = view.node.getBoundingClientRect();
            return Math.max(top - innerHeight, -bottom, 0);
        };
        const view = [...this.waiting].reduce((a, b) => distance(b) < distance(a) ? b : a);
        this.waiting.delete(view);
        if (this.waiting.size > 0) setTimeout(() => this.next());
        view.draw();
    },
};

class FigureView {
    static all = [];

    constructor(figure) {
        this.figure = figure;
        const number = FigureView.all.push(this);
        const name = `figure-${number}`;
        const button = (label, onclick) =>
            element('button', {type: 'button', title: `Download as ${label}`, onclick}, label);
        this.canvas = element('div', {className: 'canvas'});
        this.blank =
            element('p', {className: 'blank', hidden: true}, 'All the arms of this figure are switched off.');
        this.svgButton =
            button('SVG', async () => download(`${name}.svg`, 'image/svg+xml', await figureSvg(this.canvas)));
        const note = (className) => figure[className] ? [element('p', {className}, figure[className])] : [];
        this.node = element(
            'figure', {id: name},
            element(
                'div', {className: 'top'}, element('h3', {}, `Figure ${number}. ${figure.title}`),
                this.svgButton, button('CSV', () => download(`${name}.csv`, 'text/csv', figureCsv(figure)))),
            this.canvas, this.blank,
            element(
                'figcaption', {}, element('p', {}, `${figure.what} ${figure.how}`), ...note('finding'),
                ...note('setting')));
    }

    shows(arm) {
        return this.figure.rows.flatMap((row) => row.panels)
            .some(
                (panel) => panel.arm === arm ||
                    panel.series?.some((series) => series.ink === 'arm' && series.name === arm));
    }

    /** Takes its height at once, so that the page does not jump as figures are drawn. */
    reserve() {
        this.chart = plotlyChart(this.figure, page.arms, hiddenArms, pageWidth);
        this.canvas.style.height = `${this.chart?.layout.height ?? 0}px`;
        this.blank.hidden = this.chart !== null;
        this.svgButton.disabled = true;
        this.node.setAttribute('aria-busy', 'true');
    }

    async draw() {
        const chart = this.chart;
        Plotly.purge(this.canvas);
        if (chart) await Plotly.newPlot(this.canvas, chart.data, chart.layout, {displayModeBar: false});
        this.svgButton.disabled = !chart;
        this.node.setAttribute('aria-busy', 'false');
    }
}

let tableCount = 0;

function tableNode(table) {
    const groups = [];
    for (const {group} of table.headings) {
        if (groups.at(-1)?.text === group)
            ++groups.at(-1).colSpan;
        else
            groups.push({text: group, colSpan: 1});
    }
    const alignment = (column) => table.headings[column].isNumber ? 'number' : '';
    const head = element(
        'thead', {},
        element(
            'tr', {},
            ...table.headings.map(({text}, column) => element('th', {className: alignment(column)}, text))));
    if (groups.some(({text}) => text)) {
        head.prepend(element(
            'tr', {},
            ...groups.map(
                ({text, colSpan}) => element('th', {className: 'group', colSpan}, ...(text ? [text] : [])))));
    }
    const body = element('tbody', {});
    for (const {cells, arm} of table.rows) {
        const row = element(
            'tr', {},
            ...cells.map(
                ({text, flagged}, column) => element(
                    'td', {className: alignment(column) + (flagged ? ' flagged' : '')},
                    (flagged ? '▲ ' : '') + text)));
        if (arm) {
            row.firstChild.classList.add('arm');
            row.firstChild.prepend(
                element('span', {className: 'swatch', style: `background: ${armColour(arm)}`}));
        }
        body.append(row);
    }
    return element(
        'figure', {},
        element('div', {className: 'top'}, element('h3', {}, `Table ${++tableCount}. ${table.title}`)),
        element('div', {className: 'scroll'}, element('table', {}, head, body)),
        element('figcaption', {}, table.caption));
}

const BLOCK_NODES = {
    paragraph: ({text, isWarning}) => element('p', {className: isWarning ? 'warning' : ''}, text),
    listing: ({title, text}) =>
        element('details', {}, element('summary', {}, title), element('pre', {}, text)),
    table: tableNode,
    figure: (figure) => new FigureView(figure).node,
};

function armSwitch(arm) {
    const onchange = (event) => {
        if (event.target.checked)
            hiddenArms.delete(arm);
        else
            hiddenArms.add(arm);
        painter.add(FigureView.all.filter((view) => view.shows(arm)));
    };
    const style = `accent-color: ${armColour(arm)}`;
    return element('label', {}, element('input', {type: 'checkbox', checked: true, style, onchange}), arm);
}

const main = document.querySelector('main');
document.title = document.querySelector('h1').textContent = page.title;
document.querySelector('header p').textContent = page.subtitle;
page.sections.filter((section) => section.blocks.length > 0).forEach(({title, blocks}, i) => {
    const id = `section-${i + 1}`;
    document.querySelector('nav').append(element('a', {href: `#${id}`}, title));
    main.append(element(
        'section', {id}, element('h2', {}, title), ...blocks.map((block) => BLOCK_NODES[block.kind](block))));
});
const switches = document.getElementById('arms');
if (page.arms.length > 0)
    switches.append(element('b', {}, 'Arms in figures'), ...page.arms.map(armSwitch));
else
    switches.remove();

let pageWidth = 0;
new ResizeObserver(() => requestAnimationFrame(fitWidth)).observe(main);
fitWidth();

function fitWidth() {
    const width = Math.max(main.clientWidth, 320);
    if (width === pageWidth) return;
    pageWidth = width;
    painter.add(FigureView.all);
}
