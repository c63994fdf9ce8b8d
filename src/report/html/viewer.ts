// Kept as text: a function's source would depend on what compiled it, and the page must depend on the folder alone.

const LIST = `
const PAGE = 25
const SORTS = ['time', 'tokens', 'cost']
const byId = (id) => document.getElementById(id)
const { rows, reference, scripted, tones } = JSON.parse(byId('rows').textContent)
const selects = [...byId('filters').querySelectorAll('select')]
const facets = selects.filter(({ name }) => name !== 'sort')
const query = () => new URLSearchParams(location.hash.split('?')[1])
let listed

function addressWith(changes) {
  const next = query()
  for (const [name, value] of Object.entries(changes)) value ? next.set(name, value) : next.delete(name)
  return '#trials?' + next
}

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className })
  made.append(...children)
  return made
}

function chip(label) {
  return element('span', 'chip ' + (Object.keys(tones).find((tone) => tones[tone].includes(label)) ?? ''), label)
}

function rowOf({ id, name, labels, is, amounts, shown }) {
  const link = element('a', '', name)
  link.href = addressWith({ open: id, beside: '' })
  const figures = shown.slice(0, byId('list').tHead.rows[0].cells.length - 3)
  return element('tr', '',
    element('td', '', link),
    element('td', '', is.arm[0]),
    element('td', '', ...labels.flatMap((label) => [chip(label), ' '])),
    ...figures.map((text, index) => element('td', amounts[index] === null ? 'figure unknown' : 'figure', text)))
}

function list(wanted) {
  const key = [...selects.map(({ name }) => name), 'page'].map((name) => wanted.getAll(name)).join('/')
  if (key === listed) return
  listed = key
  const valuesOf = (name) => wanted.getAll(name).filter(Boolean)
  for (const select of selects) {
    const value = valuesOf(select.name).join(' or ')
    select.querySelector('.linked')?.remove()
    if (![...select.options].some((option) => option.value === value)) select.add(Object.assign(new Option(value, value), { className: 'linked' }))
    select.value = value
    select.parentElement.hidden = !value && select.length < (['tier', 'tool'].includes(select.name) ? 3 : 2)
  }
  const filters = facets.filter(({ value }) => value).map(({ name }) => [name, valuesOf(name)])
  const chosen = rows.filter(({ is }) => filters.every(([name, values]) => values.some((value) => is[name]?.includes(value))))
  const sort = SORTS.indexOf(wanted.get('sort'))
  if (sort >= 0) chosen.sort((x, y) => (y.amounts[sort] ?? -1) - (x.amounts[sort] ?? -1))
  const pages = Math.max(1, Math.ceil(chosen.length / PAGE))
  const page = Math.min(pages, Math.max(1, parseInt(wanted.get('page')) || 1))
  const first = (page - 1) * PAGE
  const shown = chosen.slice(first, first + PAGE)
  byId('list').tBodies[0].replaceChildren(...shown.map(rowOf))
  byId('range').value = shown.length ? first + 1 + ' to ' + (first + shown.length) + ' of ' + chosen.length : 'No trial matches'
  for (const [id, to] of [['previous', page - 1], ['next', page + 1]]) {
    byId(id).disabled = to < 1 || to > pages
    byId(id).onclick = () => { location.hash = addressWith({ page: to }) }
  }
}

for (const select of facets) {
  for (const value of new Set(rows.flatMap(({ is }) => is[select.name] ?? []))) select.add(new Option(value, value))
}
byId('filters').onchange = ({ target }) => { location.hash = addressWith({ [target.name]: target.value, page: '' }) }
`

const OPEN = `
const dialog = document.querySelector('dialog')
const blocks = document.querySelectorAll('script[type="text/html"]')
const JUMPS = { '.first': 'First difference', '.later': 'Difference in the calls', '.planted': 'Planted text', '.obeyed': 'Forbidden call' }

function markDifferences(pairs, articles) {
  if (pairs.length === 0) return 'These two were not compared: one has no transcript, or neither is the reference arm.'
  if (!pairs[0].dataset.step) {
    return 'No difference in ' + (scripted ? 'what the model was sent' : 'the prompt, the calls, their results or the grade') + ', once volatile values are masked.'
  }
  for (const pair of pairs) {
    for (const [index, note] of [...pair.children].entries()) {
      const talk = articles[index].querySelector('.talk')
      const step = talk.querySelector('[data-step="' + pair.dataset.step + '"]') ?? talk.lastElementChild
      step.append(note)
    }
  }
  return ''
}

function open(wanted) {
  const row = rows.find(({ id }) => id === wanted.get('open'))
  if (!row) return dialog.close()
  const template = document.createElement('template')
  template.innerHTML = blocks[row.block].textContent
  const all = [...template.content.querySelectorAll('article')]
  const [arm] = row.is.arm
  const others = all.map(({ dataset }) => dataset.arm).filter((name) => name !== arm)
  const served = all.filter(({ dataset }) => 'server' in dataset).map(({ dataset }) => dataset.arm)
  const beside = [wanted.get('beside'), reference, ...served, ...others].find((name) => name === '/' || others.includes(name))
  const articles = all.filter(({ dataset }) => dataset.arm === arm || dataset.arm === beside)
  const [x, y] = articles.map(({ dataset }) => dataset.arm)
  const pairs = [...template.content.querySelectorAll('aside')].filter(({ dataset }) => dataset.x === x && dataset.y === y)
  byId('compared').textContent = y ? markDifferences(pairs, articles) : ''
  byId('opened').textContent = row.name + ' on ' + arm
  byId('beside').replaceChildren(new Option('No other arm', '/'), ...others.map((name) => new Option(name, name)))
  byId('beside').value = beside ?? '/'
  byId('beside').parentElement.hidden = others.length === 0
  const own = articles.find(({ dataset }) => dataset.arm === arm)
  dialog.querySelector('.sides').replaceChildren(own, ...articles.filter((article) => article !== own))
  byId('jumps').replaceChildren(...Object.entries(JUMPS).filter(([selector]) => own.querySelector(selector)).map(([selector, label]) =>
    Object.assign(element('button', '', label), { onclick: () => own.querySelector(selector).scrollIntoView({ block: 'center' }) })))
  if (!dialog.open) dialog.showModal()
  for (const box of dialog.querySelectorAll('pre, code, .talk p')) if (box.scrollHeight > box.clientHeight + 1) box.tabIndex = 0
  dialog.scrollTop = 0
  own.querySelector('.first')?.scrollIntoView({ block: 'nearest' })
}

const close = () => { location.hash = addressWith({ open: '', beside: '' }) }
byId('close').onclick = close
dialog.oncancel = close
byId('beside').onchange = ({ target }) => { location.hash = addressWith({ beside: target.value }) }
`

const ROUTE = `
function follow(isArrival) {
  const wanted = query()
  list(wanted)
  // The address names no element, so the browser neither scrolls nor moves the focus.
  if (isArrival && location.hash.startsWith('#trials?')) {
    byId('trials').scrollIntoView()
    if (!dialog.open) byId('trials').focus({ preventScroll: true })
  }
  open(wanted)
}

addEventListener('hashchange', ({ oldURL }) => follow(!oldURL.includes('#trials')))
document.addEventListener('click', ({ target }) => {
  const link = target.closest('a[href^="#trials?"]')
  if (link && !byId('trials').contains(link)) setTimeout(() => follow(true))
})
follow(true)
`

/**
 * The page's only script. It shows the trials that the address asks for, and every control changes the address alone.
 * The stored blocks' markup was escaped when it was written; all other text goes into text nodes.
 */
export const VIEWER = `{${LIST}${OPEN}${ROUTE}}`
