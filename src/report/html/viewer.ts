// Kept as text: a function's source would depend on what compiled it, and the page must depend on the folder alone.

/** The page's only script. It filters and pages the stored blocks, whose markup was escaped when it was written. */
export const VIEWER = `
const PAGE = 20
const form = document.getElementById('filters')
const { task, flag, trial, previous, next, range } = form.elements
const blocks = [...document.querySelectorAll('script[data-task]')]
let first = 0

function show(from) {
  first = from
  const chosen = blocks.filter(({ dataset }) =>
    (!task.value || dataset.task === task.value) &&
    (!trial.value || Number(dataset.trial) === trial.valueAsNumber) &&
    dataset.flags.includes(flag.value))
  const page = chosen.slice(first, first + PAGE)
  document.getElementById('blocks').innerHTML = page.map((block) => block.textContent).join('')
  range.value = page.length ? first + 1 + ' to ' + (first + page.length) + ' of ' + chosen.length : 'No block matches'
  previous.disabled = first === 0
  next.disabled = first + PAGE >= chosen.length
}

form.addEventListener('input', () => show(0))
form.addEventListener('submit', (event) => event.preventDefault())
previous.addEventListener('click', () => show(first - PAGE))
next.addEventListener('click', () => show(first + PAGE))
show(0)
`
