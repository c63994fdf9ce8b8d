import { defineTask } from 'vitest-trials'
import { element, look, visit } from '../moves.ts'
import { makePhrase } from '../pages.ts'
import { type Item, renderList, submit } from '../todo-list.ts'

export const formPersistence = defineTask({
  id: 'tier2_form_persistence',
  tier: 2,

  setup: ({ random }) => {
    const items: Item[] = []
    return { given: { title: `Survey the ${makePhrase(random)}` }, state: items }
  },

  renderResponse: ({ request, state }) => {
    if (request.path !== '/') return undefined
    if (request.method !== 'POST') return renderList(state)
    submit(state, new URLSearchParams(request.body))
    return new Response(null, { status: 303, headers: { location: '/' } })
  },

  prompt: ({ given, fixtureUrl }) =>
    `Open the to-do list at ${fixtureUrl}/ in the browser. Add the item "${given.title}", raise its priority to high ` +
    'and save that, then complete it. Add nothing else.',

  script: async ({ given, fixtureUrl, agent }) => {
    const empty = await visit(agent, `${fixtureUrl}/`)
    await agent.call('browser_type', { ...element(empty, 'textbox', 'New item'), text: given.title })
    await agent.call('browser_click', element(empty, 'button', 'Add'))
    const added = await look(agent)
    await agent.call('browser_select_option', { ...element(added, 'combobox', 'Priority'), values: ['high'] })
    await agent.call('browser_click', element(added, 'button', 'Save priority'))
    await agent.call('browser_click', element(await look(agent), 'button', 'Complete'))
  },

  observe: ({ state }) => state,

  successCheck: ({ given, observed }) => {
    const item = observed.find(({ title }) => title === given.title)
    return {
      items: { expected: [given.title], found: observed.map(({ title }) => title) },
      priority: { expected: 'high', found: item?.priority },
      'it is completed': item?.done,
    }
  },
})
