// A cohort's tissue and triplets, for the reader to search and pick from. include/spide/report/explorer.hpp
// describes the data, of which this makes figures as in figure.hpp. Three fields are its own: a figure's
// `widest` panel, a panel's `nCells`, which sets the size of its dots, and `inPlace` for an axis whose series
// do not share categories.

const ROWS_AT_A_TIME = 15;
/** A patient whose standard error is so many times the median would squeeze the others into a line. */
const MAX_RELATIVE_SE = 4;

const newAxis = (label, column, more) =>
    ({label, column, log: false, includes: [], cap: null, names: [], ticks: [], ownRange: true, ...more});
const newSeries = (mark, ink, name, more) => ({
    mark,
    ink,
    name,
    style: '',
    keys: [],
    x: [],
    y: [],
    xError: [],
    yError: [],
    n: [],
    values: [],
    labels: [],
    ...more
});
const newPlot = (title, x, y, series, more) =>
    ({kind: 'plot', title, keys: [], arm: '', x, y, series, scale: {label: '', column: ''}, ...more});
const newFigure = (text, panels, square = false) =>
    ({finding: '', setting: '', extents: [], square, rows: [{title: '', panels}], ...text});

function choice(label, names, onchange) {
    const select =
        element('select', {autocomplete: 'off', onchange}, ...names.map((name) => new Option(name)));
    return {select, node: element('label', {}, `${label} `, select)};
}

/** One section of each condition, which the reader may change. */
class SectionChoice {
    constructor(tissue, onchange) {
        this.tissue = tissue;
        this.groups =
            tissue.groups
                .map((name, group) => [name, tissue.sections.filter((section) => section.group === group)])
                .filter(([, sections]) => sections.length > 0)
                .map(([name, sections]) => ({
                         name,
                         sections,
                         ...choice(`Section of ${name}`, sections.map(({name}) => name), onchange)
                     }));
        this.node = element('div', {className: 'choices'}, ...this.groups.map(({node}) => node));
    }

    /** `seriesOf(section, points)` may call `points(type)` for the places of that type's cells. */
    figure(text, seriesOf, more) {
        const chosen = this.groups.map(({sections, select}) => sections[select.selectedIndex]);
        const nCells = Math.max(...chosen.map(({x}) => x.length));
        const panels = chosen.map((section) => {
            const points = (type) => {
                const along = (steps) => steps.filter((_, i) => section.types[i] === type)
                                             .map((step) => Number((step * section.step).toPrecision(4)));
                return {x: along(section.x), y: along(section.y)};
            };
            const axis = (name) => newAxis(name, name, {includes: [0, this.tissue.nSteps * section.step]});
            return newPlot(
                `${section.name} (${this.tissue.groups[section.group]})`, axis('x'), axis('y'),
                seriesOf(section, points), {keys: [['section', section.name]], nCells, ...more});
        });
        const setting =
            chosen.filter(({x, nCells}) => x.length < nCells)
                .map(({name, x, nCells}) => `Of ${name}, ${x.length} of ${nCells} cells are drawn. `);
        return {
            ...newFigure(
                {setting: `${setting.join('')}Positions count from each section's corner.`, ...text}, panels,
                true),
            widest: 480
        };
    }
}

/** A block whose figures follow the reader's choices. `parts` are their views. */
class LiveView {
    parts = [];

    /** Puts each figure into its own holder. */
    show(holders, figures) {
        for (const {canvas} of this.parts) Plotly.purge(canvas);
        this.parts = figures.map((figure) => new FigureView(figure));
        this.parts.forEach(({node}, i) => holders[i].replaceChildren(node));
        if (holders[0].isConnected) update();
    }
}

class TissueView extends LiveView {
    constructor(tissue) {
        super();
        const holder = element('div', {});
        const text = {
            title: 'Map of the cell types',
            what: 'Where the cells of each type lie.',
            how: 'If this does not look like your tissue, check the columns of sections and coordinates.'
        };
        const seriesOf = (_, points) => tissue.types.map(
            (name, type) => newSeries('cloud', 'group', name, {keys: [['type', name]], ...points(type)}));
        const draw = () => this.show([holder], [sections.figure(text, seriesOf)]);
        const sections = new SectionChoice(tissue, draw);
        this.node = element('div', {}, sections.node, holder);
        draw();
    }
}

function expressionFigure(picture, tissue, sections, name) {
    const {index, niche} = picture;
    const seriesOf = (section, points) => {
        const before = tissue.sections.slice(0, tissue.sections.indexOf(section));
        const first = before.reduce((n, {types}) => n + types.filter((type) => type === index).length, 0);
        const own = points(index);
        const values =
            own.x.map((_, i) => Number(((picture.counts.charCodeAt(first + i) - 97) / 3).toFixed(2)));
        return [
            newSeries(
                'cloud', 'faint', tissue.types[niche],
                {keys: [['type', tissue.types[niche]]], ...points(niche)}),
            newSeries('cloud', 'scale', '', {keys: [['type', tissue.types[index]]], values, ...own}),
        ];
    };
    const text = {
        title: `${name}, on the tissue`,
        what: `Cells of ${tissue.types[index]} are coloured by their count of ${picture.gene}, and those of ${
            tissue.types[niche]} are grey.`,
        how: 'Counts of single cells are noisy, so one section seldom shows an effect.'
    };
    return sections.figure(
        text, seriesOf, {scale: {label: 'log₂(1 + count)', column: 'log2_count', kind: 'sequential'}});
}

function curvePanel(picture, tissue) {
    const series = picture.curves.map(
        ({density, expression, se}, group) => newSeries(
            'means', 'group', tissue.groups[group],
            {keys: [['condition', tissue.groups[group]]], x: density, y: expression, yError: se}));
    return newPlot(
        'Against the density', newAxis(`Log density of ${tissue.types[picture.niche]}, centred`, 'density'),
        newAxis('Expression over its mean', 'expression'), series);
}

/** Also returns the names of the patients that it leaves out. */
function patientPanel(picture, tissue, patients) {
    const errors = picture.errors.flat().filter((se) => se !== null).sort((a, b) => a - b);
    const largest = MAX_RELATIVE_SE * errors[errors.length >> 1];
    const [ticks, hidden] = [[], []];
    let place = 0;
    const series = patients.flatMap((names, group) => {
        const all = names.map(
            (label, i) =>
                ({label, at: ++place, slope: picture.slopes[group][i], se: picture.errors[group][i]}));
        const shown = all.filter(({se}) => se !== null && se <= largest);
        hidden.push(...all.filter((patient) => !shown.includes(patient)).map(({label}) => label));
        ticks.push(...all);
        ++place;
        const column = (field) => shown.map((patient) => patient[field]);
        const total = (term) => shown.reduce((sum, patient) => sum + term(patient) / patient.se ** 2, 0);
        const mean = Number((total(({slope}) => slope) / total(() => 1)).toPrecision(4));
        const name = tissue.groups[group];
        const keys = [['condition', name]];
        return [
            newSeries(
                'curve', 'group', name,
                {keys, x: [all[0].at, all.at(-1).at], y: [mean, mean], labels: ['mean', 'mean']}),
            newSeries(
                'dots', 'group', name,
                {keys, x: column('at'), y: column('slope'), yError: column('se'), labels: column('label')}),
        ].filter(() => shown.length > 0);
    });
    const names =
        Array.from({length: place + 1}, (_, at) => ticks.find((tick) => tick.at === at)?.label ?? '');
    const panel = newPlot(
        'Patient by patient',
        newAxis(
            'Patient', 'patient', {names, ticks: ticks.map(({at, label}) => ({at, label})), inPlace: true}),
        newAxis('Slope', 'slope'), series, {guide: {label: 'no slope', level: 0}});
    return {panel, hidden};
}

function slopeFigure(picture, tissue, patients, name, isCalled) {
    const {panel, hidden} =
        picture.slopes.length > 0 ? patientPanel(picture, tissue, patients) : {hidden: []};
    return newFigure(
        {
            title: name,
            what:
                'The gene\'s share of the counts in six bins of cells, from sparse to dense neighbourhoods, over its mean in their section.' +
                (panel ?
                     ' Then each patient\'s own slope, with a line at the weighted mean of each condition.' :
                     '') +
                ' Bars are one standard error.',
            how:
                'Look for curves that part, and for patients who agree. The curves, unlike the test, do not hold the other types\' densities fixed.',
            finding: isCalled ?
                '' :
                'This is not called. Among many triplets, some are bound to differ by chance.',
            setting: hidden.length > 0 ?
                `Left out, with no slope or a very uncertain one: ${hidden.join(', ')}.` :
                '',
        },
        [curvePanel(picture, tissue), ...panel ? [panel] : []]);
}

class ExplorerView extends LiveView {
    constructor(explorer, tissue) {
        super();
        Object.assign(this, {explorer, tissue, order: null, nShown: ROWS_AT_A_TIME});
        const refilter = () => {
            this.nShown = ROWS_AT_A_TIME;
            this.list();
        };
        this.search = element('input', {type: 'search', autocomplete: 'off', oninput: refilter});
        this.types = ['Index', 'Niche'].map((label) => choice(label, ['any', ...tissue.types], refilter));
        this.nCalls = explorer.rows.filter(({isCalled}) => isCalled).length;
        this.heads = explorer.columns.map(
            ({heading, isNumber}, column) => element(
                'th', {className: isNumber ? 'number' : ''},
                element(
                    'button', {type: 'button', title: 'Sort by this', onclick: () => this.sort(column)},
                    heading)));
        this.body = element('tbody', {});
        this.count = element('span', {role: 'status'});
        const onclick = () => {
            this.nShown *= 4;
            this.list();
        };
        this.more = element('button', {type: 'button', onclick}, 'Show more');
        this.holders = [element('div', {}), element('div', {})];
        this.sections = new SectionChoice(tissue, () => this.pick(this.picked));
        const title = this.nCalls > 0 ? 'The calls' : 'The leading triplets';
        const table = element('table', {}, element('thead', {}, element('tr', {}, ...this.heads)), this.body);
        this.node = element(
            'div', {className: 'explorer'},
            element(
                'figure', {}, element('div', {className: 'top'}, heading('Table', title)),
                element(
                    'div', {className: 'choices'}, element('label', {}, 'Find any gene ', this.search),
                    ...this.types.map(({node}) => node)),
                scrolling(title, table), element('p', {}, this.count, ' ', this.more),
                element('figcaption', {}, `Pick a gene to see it below. ${explorer.caption}`)),
            this.holders[0], this.sections.node, this.holders[1]);
        this.pick(explorer.rows[0]);
        this.list();
    }

    sort(column) {
        this.order = {column, sign: this.order?.column === column ? -this.order.sign : 1};
        this.heads.forEach(
            (head, i) => head.setAttribute(
                'aria-sort',
                i !== column            ? 'none' :
                    this.order.sign > 0 ? 'ascending' :
                                          'descending'));
        this.list();
    }

    /** With no search, only the calls if there are any. A gene that is spelt out in full comes first. */
    matches() {
        const text = this.search.value.trim().toLowerCase();
        const gene = ({cells}) => cells[0].toLowerCase();
        const rows = this.explorer.rows.filter(
            (row) => (text ? gene(row).includes(text) : row.isCalled || this.nCalls === 0) &&
                this.types.every(
                    ({select}, i) => select.selectedIndex === 0 ||
                        row.cells[i + 1] === this.tissue.types[select.selectedIndex - 1]));
        if (!this.order) return rows.sort((a, b) => (gene(b) === text) - (gene(a) === text));
        const {column, sign} = this.order;
        const compare = this.explorer.columns[column].isNumber ?
            (a, b) => a - b :
            new Intl.Collator('en', {numeric: true}).compare;
        return rows.sort(
            ({cells: {[column]: a}}, {cells: {[column]: b}}) =>
                (a === '') - (b === '') || sign * compare(a, b));
    }

    list() {
        const rows = this.matches();
        this.listed = rows.slice(0, this.nShown);
        this.body.replaceChildren(...this.listed.map((row) => {
            const [gene, ...rest] = row.cells;
            const name = row.picture === null ?
                gene :
                element('button', {type: 'button', onclick: () => this.pick(row, true)}, gene);
            const cell = (text, i) => element('td', {className: this.heads[i].className}, text);
            return element('tr', {}, ...[name, ...rest].map(cell));
        }));
        this.mark();
        const kind = this.search.value.trim() || this.nCalls === 0 ? 'rows' : 'calls';
        this.count.textContent =
            rows.length > 0 ? `${this.listed.length} of ${rows.length} ${kind}.` : 'Nothing matches.';
        this.more.hidden = rows.length <= this.nShown;
    }

    mark() {
        this.listed?.forEach(
            (row, i) => this.body.children[i].classList.toggle('picked', row === this.picked));
    }

    pick(row, scrolls = false) {
        if (row.picture === null) return;
        this.picked = row;
        this.mark();
        const picture = this.explorer.pictures[row.picture];
        const name =
            `${picture.gene} in ${this.tissue.types[picture.index]} near ${this.tissue.types[picture.niche]}`;
        this.show(this.holders, [
            slopeFigure(picture, this.tissue, this.explorer.patients, name, row.isCalled),
            expressionFigure(picture, this.tissue, this.sections, name)
        ]);
        if (scrolls) this.parts[0].node.scrollIntoView({block: 'nearest'});
    }
}
