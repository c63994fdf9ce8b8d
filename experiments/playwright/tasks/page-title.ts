import { defineTask } from 'vitest-trials'
import { find, headingIn, visit } from '../moves.ts'
import { html, makePhrase, page } from '../pages.ts'

export const pageTitle = defineTask({
  id: 'tier1_page_title',
  tier: 1,

  setup: ({ random }) => ({ hidden: { title: makePhrase(random), heading: makePhrase(random) } }),

  renderResponse: ({ request, hidden }) =>
    request.path === '/' ? page(hidden.title, html`<h1>${hidden.heading}</h1><p>Notes from the field.</p>`) : undefined,

  prompt: ({ fixtureUrl }) =>
    `Open ${fixtureUrl}/ in the browser. Save the page's title and its main heading in answer.json as {"title": "…", "heading": "…"}.`,

  script: async ({ fixtureUrl, agent }) => {
    const snapshot = await visit(agent, `${fixtureUrl}/`)
    await agent.write('answer.json', { title: find(snapshot, /Page Title: (.+)/), heading: headingIn(snapshot) })
  },

  successCheck: ({ hidden, files }) => ({
    title: { expected: hidden.title, found: files.json('answer.json')?.title },
    heading: { expected: hidden.heading, found: files.json('answer.json')?.heading },
  }),
})
