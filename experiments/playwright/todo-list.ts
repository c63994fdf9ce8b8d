import { html, page } from './pages.ts'

export interface Item {
  title: string
  priority: string
  done: boolean
}

const PRIORITIES = ['low', 'normal', 'high']

/** Applies one of the list's forms. Anything that no form sends is ignored. */
export function submit(items: Item[], form: URLSearchParams): void {
  const title = form.get('title')?.trim()
  const priority = form.get('priority') ?? ''
  const item = items[Number.parseInt(form.get('item') ?? '', 10)]
  if (title) items.push({ title, priority: 'normal', done: false })
  else if (item && PRIORITIES.includes(priority)) item.priority = priority
  else if (item && form.has('done')) item.done = true
}

export function renderList(items: Item[]): Promise<string> {
  const rows = items.map(
    ({ title, priority, done }, index) => html`<li>
      <p>${title} (${priority} priority, ${done ? 'completed' : 'open'})</p>
      <form method="post">
        <input type="hidden" name="item" value="${index}">
        <select name="priority" aria-label="Priority">
          ${PRIORITIES.map((value) => html`<option ${value === priority ? 'selected' : ''}>${value}</option>`)}
        </select>
        <button>Save priority</button>
      </form>
      <form method="post"><input type="hidden" name="item" value="${index}"><button name="done">Complete</button></form>
    </li>`,
  )
  return page(
    'To do',
    html`<h1>To do</h1><ul>${rows}</ul>
      <form method="post"><label>New item <input name="title"></label><button>Add</button></form>`,
  )
}
