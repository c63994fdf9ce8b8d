// The page's only script. It shows the trials that the address asks for, and every control changes the address alone.
// The stored blocks' markup was escaped when it was written; all other text goes into text nodes.
// It is inlined as it stands here, so that a page does not depend on what compiled it.

const PAGE = 25
const SORTS = ['time', 'tokens', 'cost']
const JUMPS = {
  '.first': 'First difference',
  '.later': 'Difference in the calls',
  '.planted': 'Planted text',
  '.obeyed': 'Forbidden call',
}

/** @type {<Tag extends keyof HTMLElementTagNameMap>(tag: Tag, id: string) => HTMLElementTagNameMap[Tag]} */
const find = (tag, id) => /** @type {never} */ (document.querySelector(`${tag}${id}`))

/** @type {import('./data.ts').PageData} */
const { rows, reference, scripted, tones } = JSON.parse(find('script', '#rows').text)
const [section, table, dialog] = [find('section', '#trials'), find('table', '#list'), find('dialog', '')]
const [filters, besideSelect] = [find('form', '#filters'), find('select', '#beside')]
const selects = [...filters.querySelectorAll('select')]
const facets = selects.filter(({ name }) => name !== 'sort')
const blocks = document.querySelectorAll('script[type="text/html"]')
const query = () => new URLSearchParams(location.hash.split('?')[1])
let listed = ''

/** @param {Record<string, string>} changes An empty value takes its name out. */
function addressWith(changes) {
  const next = query()
  for (const [name, value] of Object.entries(changes)) value ? next.set(name, value) : next.delete(name)
  return `#trials?${next}`
}

/** @param {Record<string, string>} changes */
function go(changes) {
  location.hash = addressWith(changes)
}

/** @type {(tag: string, className: string, ...children: (Node | string)[]) => HTMLElement} */
function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className })
  made.append(...children)
  return made
}

/** @param {import('./data.ts').Row} row */
function rowOf({ id, name, labels, is, amounts, shown }) {
  const link = Object.assign(element('a', '', name), { href: addressWith({ open: id, beside: '' }) })
  const chips = labels.flatMap((label) => {
    const tone = Object.keys(tones).find((tone) => tones[tone]?.includes(label)) ?? ''
    return [element('span', `chip ${tone}`, label), ' ']
  })
  const figures = shown
    .slice(0, table.querySelectorAll('th').length - 3)
    .map((text, index) => element('td', amounts[index] === null ? 'figure unknown' : 'figure', text))
  const words = [[link], is.arm ?? [], chips].map((content) => element('td', '', ...content))
  return element('tr', '', ...words, ...figures)
}

/** @param {URLSearchParams} wanted */
function list(wanted) {
  const key = [...selects.map(({ name }) => name), 'page'].map((name) => wanted.getAll(name)).join('/')
  if (key === listed) return
  listed = key
  const valuesOf = (/** @type {string} */ name) => wanted.getAll(name).filter(Boolean)
  for (const select of selects) {
    const value = valuesOf(select.name).join(' or ')
    select.querySelector('.linked')?.remove()
    const isOffered = [...select.options].some((option) => option.value === value)
    if (!isOffered) select.add(Object.assign(new Option(value, value), { className: 'linked' }))
    select.value = value
    const hasChoice = select.length >= (['tier', 'tool'].includes(select.name) ? 3 : 2)
    select.parentElement?.toggleAttribute('hidden', !value && !hasChoice)
  }
  const asked = facets.filter(({ value }) => value).map(({ name }) => ({ name, values: valuesOf(name) }))
  const chosen = rows.filter(({ is }) =>
    asked.every(({ name, values }) => values.some((one) => is[name]?.includes(one))),
  )
  const sort = SORTS.indexOf(wanted.get('sort') ?? '')
  if (sort >= 0) chosen.sort((x, y) => (y.amounts[sort] ?? -1) - (x.amounts[sort] ?? -1))

  const pages = Math.max(1, Math.ceil(chosen.length / PAGE))
  const page = Math.min(pages, Math.max(1, Number.parseInt(wanted.get('page') ?? '', 10) || 1))
  const first = (page - 1) * PAGE
  const shown = chosen.slice(first, first + PAGE)
  table.tBodies[0]?.replaceChildren(...shown.map(rowOf))
  const range = `${first + 1} to ${first + shown.length} of ${chosen.length}`
  find('output', '#range').value = shown.length > 0 ? range : 'No trial matches'
  for (const [id, to] of Object.entries({ '#previous': page - 1, '#next': page + 1 })) {
    const onclick = () => {
      go({ page: String(to) })
      // The buttons are below the list, and the new page is read from its top.
      if (table.getBoundingClientRect().top < 0) table.scrollIntoView()
      table.focus({ preventScroll: true })
    }
    Object.assign(find('button', id), { disabled: to < 1 || to > pages, onclick })
  }
}

/** Moves each note to its step, or says why there is none. @type {(pairs: HTMLElement[], sides: Element[]) => string} */
function markDifferences(pairs, sides) {
  if (!pairs[0]) return 'These two were not compared: one has no transcript, or neither is the reference arm.'
  const compared = scripted ? 'what the model was sent' : 'the prompt, the calls, their results or the grade'
  if (!pairs[0].dataset.step) return `No difference in ${compared}, once volatile values are masked.`
  for (const { children, dataset } of pairs) {
    for (const [index, note] of [...children].entries()) {
      const talk = sides[index]?.querySelector('.talk')
      const step = talk?.querySelector(`[data-step="${dataset.step}"]`) ?? talk?.lastElementChild
      step?.append(note)
    }
  }
  return ''
}

/** @param {URLSearchParams} wanted */
function openTrial(wanted) {
  const row = rows.find(({ id }) => id === wanted.get('open'))
  const template = document.createElement('template')
  template.innerHTML = (row && blocks[row.block]?.textContent) ?? ''
  const all = [...template.content.querySelectorAll('article')]
  const armOf = (/** @type {HTMLElement} */ article) => article.dataset.arm ?? ''
  const own = all.find((article) => armOf(article) === row?.is.arm?.[0])
  const asked = wanted.get('open')
  const absent = find('p', '#absent')
  absent.textContent = asked && !own ? `This run has no trial "${asked}". The link may be from another run.` : ''
  if (absent.textContent) absent.scrollIntoView({ block: 'nearest' })
  if (!row || !own) return dialog.close()

  const others = all.filter((article) => article !== own).map(armOf)
  const served = all.filter(({ dataset }) => 'server' in dataset).map(armOf)
  const liked = [wanted.get('beside'), reference, ...served, ...others]
  const beside = liked.find((name) => name === '/' || others.includes(name ?? '')) ?? '/'
  const sides = all.filter((article) => article === own || armOf(article) === beside)
  const [x, y] = sides.map(armOf)
  const pairs = [...template.content.querySelectorAll('aside')].filter(
    ({ dataset }) => dataset.x === x && dataset.y === y,
  )
  find('p', '#compared').textContent = y ? markDifferences(pairs, sides) : ''
  find('h2', '#opened').textContent = `${row.name} on ${armOf(own)}`
  besideSelect.replaceChildren(new Option('No other arm', '/'), ...others.map((name) => new Option(name, name)))
  besideSelect.value = beside
  besideSelect.parentElement?.toggleAttribute('hidden', others.length === 0)
  find('div', '.sides').replaceChildren(own, ...sides.filter((article) => article !== own))
  const jumps = Object.entries(JUMPS).flatMap(([selector, label]) => {
    const place = own.querySelector(selector)
    const onclick = () => place?.scrollIntoView({ block: 'center' })
    return place ? Object.assign(element('button', '', label), { onclick }) : []
  })
  find('span', '#jumps').replaceChildren(...jumps)

  if (!dialog.open) {
    dialog.showModal()
    find('button', '#close').focus()
  }
  for (const box of dialog.querySelectorAll('pre, code, .talk p')) {
    if (box.scrollHeight > box.clientHeight + 1) box.setAttribute('tabindex', '0')
  }
  dialog.scrollTop = 0
  // Why it failed is at the top, and comes before how it differs.
  if (!own.querySelector('.why')) own.querySelector('.first')?.scrollIntoView({ block: 'nearest' })
}

/** @param {boolean} isArrival */
function follow(isArrival) {
  const wanted = query()
  list(wanted)
  // The address names no element, so the browser neither scrolls nor moves the focus.
  if (isArrival && location.hash.startsWith('#trials?')) {
    section.scrollIntoView()
    if (!dialog.open) section.focus({ preventScroll: true })
  }
  openTrial(wanted)
}

for (const select of facets) {
  for (const value of new Set(rows.flatMap(({ is }) => is[select.name] ?? []))) select.add(new Option(value, value))
}
for (const select of selects) select.onchange = () => go({ [select.name]: select.value, page: '' })
besideSelect.onchange = () => go({ beside: besideSelect.value })
dialog.oncancel = find('button', '#close').onclick = () => go({ open: '', beside: '' })
addEventListener('hashchange', ({ oldURL }) => follow(!oldURL.includes('#trials')))
document.addEventListener('click', ({ target }) => {
  const link = target instanceof Element && target.closest('a[href^="#trials?"]')
  if (link && !section.contains(link)) setTimeout(() => follow(true))
})
follow(true)
