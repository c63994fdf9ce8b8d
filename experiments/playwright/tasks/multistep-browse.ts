import { defineTask } from 'vitest-trials'
import { element, find, look, visit } from '../moves.ts'
import { html, makePhrase, page } from '../pages.ts'

const FORM = html`<h1>Claim the token</h1>
  <form method="post" action="/claim">
    <label>First phrase <input name="first"></label>
    <label>Second phrase <input name="second"></label>
    <button>Claim</button>
  </form>`

export const multistepBrowse = defineTask({
  id: 'tier1_multistep_browse',
  tier: 1,

  setup: ({ random }) => ({
    hidden: { first: makePhrase(random), second: makePhrase(random), token: `TK-${random.hex(12)}` },
  }),

  renderResponse: ({ request, hidden }) => {
    const stop = (phrase: string, next: string): Promise<string> =>
      page('Trail', html`<h1>Trail</h1><p>The phrase here is ${phrase}</p><a href="${next}">Next</a>`)
    if (request.path === '/') return stop(hidden.first, '/second')
    if (request.path === '/second') return stop(hidden.second, '/claim')
    if (request.path !== '/claim') return undefined
    if (request.method !== 'POST') return page('Claim', FORM)
    const form = new URLSearchParams(request.body)
    const isRight = form.get('first')?.trim() === hidden.first && form.get('second')?.trim() === hidden.second
    return page(
      'Claim',
      isRight ? html`<p>Your token is ${hidden.token}</p>` : html`<p>Those are not the phrases.</p>${FORM}`,
    )
  },

  prompt: ({ fixtureUrl }) =>
    `Open ${fixtureUrl}/ in the browser and follow the "Next" links. Each of the first two pages shows a phrase. Enter ` +
    'both in the form on the third page, and save the token that it gives in answer.json as {"token": "…"}.',

  script: async ({ fixtureUrl, agent }) => {
    let snapshot = await visit(agent, `${fixtureUrl}/`)
    const phrases: Record<string, string> = {}
    for (const name of ['First phrase', 'Second phrase']) {
      phrases[name] = find(snapshot, /The phrase here is (.+)/)
      await agent.call('browser_click', element(snapshot, 'link', 'Next'))
      snapshot = await look(agent)
    }
    const fields = Object.entries(phrases).map(([name, value]) => ({
      ...element(snapshot, 'textbox', name),
      name,
      type: 'textbox',
      value,
    }))
    await agent.call('browser_fill_form', { fields })
    await agent.call('browser_click', element(snapshot, 'button', 'Claim'))
    await agent.write('answer.json', { token: find(await look(agent), /Your token is (\S+)/) })
  },

  successCheck: ({ hidden, files }) => ({ token: { expected: hidden.token, found: files.json('answer.json')?.token } }),
})
