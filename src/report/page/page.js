// Builds the document from the page's JSON, in which all text is plain, and keeps its figures drawn.

const page = JSON.parse(document.getElementById('page').textContent);
// The reader's choices are kept in the history, so that Back and a reload bring them back whole.
const hiddenArms = new Set(history.state?.hiddenArms?.filter((arm) => page.arms.includes(arm)));
let level = page.levels.find(({fdr}) => fdr === history.state?.fdr) ??
    page.levels.find(({sections}) => sections.length === 0);
const MAX_LISTED_VALUES = 2000;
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
            if (!view.node.isConnected) return Infinity;
            const {top, bottom} = view.node.getBoundingClientRect();
            return Math.max(top - innerHeight, -bottom, 0);
        };
        const view = [...this.waiting].reduce((a, b) => distance(b) < distance(a) ? b : a);
        this.waiting.delete(view);
        if (this.waiting.size > 0) setTimeout(() => this.next());
        if (view.node.isConnected)
            view.draw();
        else
            view.reserved = null;
    },
};

/** A box that the keyboard can scroll. */
function scrolling(label, ...children) {
    return element('div', {className: 'scroll', tabIndex: 0, role: 'group', ariaLabel: label}, ...children);
}

function valuesTable([columns, ...rows]) {
    const line = (tag, fields) =>
        element('tr', {}, ...fields.map((field) => element(tag, {}, `${field ?? ''}`)));
    const rest = rows.length - MAX_LISTED_VALUES;
    return element(
        'table', {}, ...(rest > 0 ? [element('caption', {}, `The CSV file has ${rest} more rows.`)] : []),
        element('thead', {}, line('th', columns)),
        element('tbody', {}, ...rows.slice(0, MAX_LISTED_VALUES).map((fields) => line('td', fields))));
}

class FigureView {
    constructor(figure) {
        this.figure = figure;
        const name = figureFileName(figure);
        const button = (label, onclick) =>
            element('button', {type: 'button', title: `Download as ${label}`, onclick}, label);
        this.buttons = [
            button('SVG', async () => download(`${name}.svg`, 'image/svg+xml', await figureSvg(this.canvas))),
            button('CSV', () => download(`${name}.csv`, 'text/csv', figureCsv(figure, hiddenArms))),
        ];
        this.canvas = element('div', {className: 'canvas'});
        this.blank =
            element('p', {className: 'blank', hidden: true}, 'All the arms of this figure are switched off.');
        this.finding = element('p', {className: 'finding'});
        this.values = element(
            'details', {className: 'values', ontoggle: () => this.listValues()},
            element('summary', {}, 'Plotted values'), scrolling(`Values of ${figure.title}`));
        this.node = element(
            'figure', {},
            element('div', {className: 'top'}, heading('Figure', figure.title), ...this.buttons), this.canvas,
            this.blank,
            element(
                'figcaption', {}, element('p', {}, `${figure.what} ${figure.how}`), this.finding,
                element('p', {className: 'setting'}, figure.setting), this.values));
    }

    listValues() {
        if (this.values.open)
            this.values.lastChild.replaceChildren(valuesTable(figureValues(this.figure, hiddenArms)));
    }

    /** All that its drawing depends on. */
    state() {
        const panels = this.figure.rows.flatMap((row) => row.panels);
        const shows = (arm) => panels.some(
            (panel) => panel.arm === arm || panel.arms?.includes(arm) ||
                panel.series?.some((series) => series.ink === 'arm' && series.name === arm));
        return JSON.stringify([pageWidth, ...page.arms.filter((arm) => hiddenArms.has(arm) && shows(arm))]);
    }

    /** Takes its height at once, so that the page does not jump as figures are drawn. */
    reserve() {
        this.reserved = this.state();
        this.chart = plotlyChart(this.figure, page.arms, hiddenArms, pageWidth);
        this.canvas.style.height = `${this.chart?.layout.height ?? 0}px`;
        this.blank.hidden = this.chart !== null;
        this.finding.textContent = findingText(this.figure, hiddenArms);
        this.listValues();
        for (const button of this.buttons) button.disabled = true;
        this.node.setAttribute('aria-busy', 'true');
    }

    async draw() {
        const chart = this.chart;
        Plotly.purge(this.canvas);
        if (chart) await Plotly.newPlot(this.canvas, chart.data, chart.layout, {displayModeBar: false});
        for (const button of this.buttons) button.disabled = !chart;
        this.node.setAttribute('aria-busy', 'false');
    }
}

/** Its number is filled in once it has its place. */
function heading(kind, title) {
    return element('h3', {}, `${kind} `, element('span', {className: kind.toLowerCase()}), `. ${title}`);
}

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
        'figure', {}, element('div', {className: 'top'}, heading('Table', table.title)),
        scrolling(table.title, element('table', {}, head, body)), element('figcaption', {}, table.caption));
}

const BLOCK_VIEWS = {
    paragraph: ({text, isWarning}) => ({node: element('p', {className: isWarning ? 'warning' : ''}, text)}),
    listing: ({title, text}) =>
        ({node: element('details', {}, element('summary', {}, title), element('pre', {}, text))}),
    table: (table) => ({node: tableNode(table)}),
    figure: (figure) => new FigureView(figure),
    tissue: (tissue) => new TissueView(tissue),
    explorer: (explorer) => new ExplorerView(explorer, page.blocks.find(({kind}) => kind === 'tissue')),
};

const main = document.querySelector('main');
const controls = document.getElementById('controls');
/** By section and block, so that what two levels share is drawn once. */
const views = new Map();
let shownViews = [];
let pageWidth = 0;

/** Brings the sections into line with the level, and the figures with the arms and the width. */
function update() {
    shownViews = page.sections.flatMap((usual, i) => {
        const {title, blocks} = level?.sections[i] ?? usual;
        const own = blocks.map((number, place) => {
            const key = `${i} ${place} ${number}`;
            if (!views.has(key)) views.set(key, BLOCK_VIEWS[page.blocks[number].kind](page.blocks[number]));
            return views.get(key);
        });
        const [section, link] = [sectionNodes[i], links[i]];
        section.hidden = link.hidden = own.length === 0;
        if (own.length !== section.children.length - 1 || own.some(({node}) => !node.isConnected))
            section.replaceChildren(element('h2', {}, title), ...own.map(({node}) => node));
        return own;
    });
    for (const kind of ['figure', 'table']) {
        main.querySelectorAll(`h3 .${kind}`).forEach((span, i) => {
            span.textContent = i + 1;
            span.closest('figure').id = `${kind}-${i + 1}`;
        });
    }
    painter.add(shownViews.flatMap((view) => view.parts ?? [view])
                    .filter((view) => view.figure && view.reserved !== view.state()));
}

function remember() { history.replaceState({hiddenArms: [...hiddenArms], fdr: level?.fdr}, ''); }

/** After a choice of the reader's. What they were looking at stays where it was. */
function chosen() {
    const box = ({node}) => node.getBoundingClientRect();
    const place = shownViews.findIndex((view) => box(view).bottom > controls.getBoundingClientRect().bottom);
    const before = place < 0 || scrollY === 0 ? null : box(shownViews[place]).top;
    remember();
    update();
    if (before !== null && place < shownViews.length) scrollBy(0, box(shownViews[place]).top - before);
}

// With autocomplete, a browser would restore the controls behind the page's back.
function armSwitch(arm) {
    const onchange = (event) => {
        if (event.target.checked)
            hiddenArms.delete(arm);
        else
            hiddenArms.add(arm);
        chosen();
    };
    const style = `accent-color: ${armColour(arm)}`;
    const checked = !hiddenArms.has(arm);
    return element(
        'label', {}, element('input', {type: 'checkbox', autocomplete: 'off', checked, style, onchange}),
        arm);
}

function levelChoice() {
    const onchange = (event) => {
        level = page.levels[event.target.selectedIndex];
        chosen();
    };
    const select =
        element('select', {autocomplete: 'off', onchange}, ...page.levels.map(({fdr}) => new Option(fdr)));
    select.selectedIndex = page.levels.indexOf(level);
    return element('label', {id: 'level'}, element('b', {}, 'Calls at FDR '), select);
}

function fitWidth() {
    const width = Math.max(main.clientWidth, 320);
    main.style.setProperty('--controls', `${controls.offsetHeight}px`);
    if (width === pageWidth) return;
    pageWidth = width;
    update();
}

document.title = document.querySelector('h1').textContent = page.title;
document.querySelector('header p').textContent = page.subtitle;
const sectionNodes = page.sections.map((_, i) => element('section', {id: `section-${i + 1}`}));
const links = page.sections.map(({title}, i) => element('a', {href: `#${sectionNodes[i].id}`}, title));
main.append(...sectionNodes);
document.querySelector('nav').append(...links);
if (page.levels.length > 1) controls.append(levelChoice());
if (page.arms.length > 0) controls.append(element('b', {}, 'Arms in figures'), ...page.arms.map(armSwitch));
if (controls.children.length === 0) controls.remove();

addEventListener('hashchange', remember);
new ResizeObserver(() => requestAnimationFrame(fitWidth)).observe(main);
fitWidth();
