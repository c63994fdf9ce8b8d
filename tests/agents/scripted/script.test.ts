import { expect, test } from 'vitest'
import { Conversation } from '../../../src/agents/scripted/conversation.ts'
import { createScriptAgent } from '../../../src/agents/scripted/script-agent.ts'
import { openToolbox } from '../../../src/agents/scripted/toolbox.ts'

/** Answers every call with "ok", and returns the model's last message. */
async function lastMessageOf(script) {
  const conversation = new Conversation(async (channel) =>
    script(
      createScriptAgent(await openToolbox(channel, {}), {
        agent: { name: 'plain' },
        scripting: {},
        servers: [{ name: 's', tools: ['get_order'] }],
      }),
    ),
  )
  const request = { tools: [{ name: 's__get_order' }], messages: [] }
  for (;;) {
    const [reply] = await conversation.answer(request)
    if (reply.type === 'text') return reply.text
    request.messages.push({ role: 'user', content: [{ type: 'tool_result', tool_use_id: reply.id, content: 'ok' }] })
  }
}

test("a script's mistakes say what to mend", async () => {
  expect(await lastMessageOf((agent) => agent.call('get_ordr'))).toBe(
    'I could not finish: I have no tool named get_ordr. I have: get_order',
  )
  expect(await lastMessageOf((agent) => agent.call('get_order').json())).toContain('lack an await?')
  expect(await lastMessageOf(async (agent) => (await agent.call('get_order')).json())).toBe(
    'I could not finish: get_order did not return JSON: ok',
  )
})

test('calls made side by side go out one by one', async () => {
  const both = (agent) => Promise.all([agent.call('get_order'), agent.call('get_order')])
  expect(await lastMessageOf(async (agent) => (await both(agent)).map(({ text }) => text).join())).toBe('ok,ok')
})
