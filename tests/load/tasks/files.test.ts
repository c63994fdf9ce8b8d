import fs from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { afterAll, expect, test } from 'vitest'
import { defineTask } from '../../../src/core/complete-task.ts'
import { standardChecks } from '../../../src/grading/expected.ts'
import { tasksFrom } from '../../../src/load/tasks/tasks-from.ts'

const dir = fs.mkdtempSync(join(tmpdir(), 'tasks-'))
afterAll(() => fs.rmSync(dir, { recursive: true }))

function read(name, content) {
  fs.writeFileSync(join(dir, name), content)
  return tasksFrom(pathToFileURL(join(dir, name)))
}

const passes = (expected, said, toolCalls = []) =>
  Object.values(standardChecks({ messages: [said], toolCalls }, expected)).every(
    ({ expected, found }) => expected === found,
  )

const SAME = {
  'a.yaml': '- prompt: Who is the agent, "really"?\n  answer: 007\n- { prompt: "Price in €?", answer: 1.50 }',
  'a.json':
    '{"tasks": [{"prompt": "Who is the agent, \\"really\\"?", "answer": "007"}, {"prompt": "Price in €?", "answer": 1.50},]}',
  'a.jsonl':
    '{"Prompt": "Who is the agent, \\"really\\"?", "answer": "007"}\r\n\r\n{"question": "Price in €?", "answer": 1.50}\r\n',
  'inspect.jsonl':
    '{"input": [{"role": "user", "content": "Who is the agent, \\"really\\"?"}], "target": "007"}\n{"input": "Price in €?", "target": 1.50, "metadata": {}}',
  'a.csv':
    '\uFEFFMy tasks;;\r\n\r\n PROMPT ;Answer;Max calls\r\n"Who is the agent, ""really""?";007;\r\n;;\r\nPrice in €?;1.50;\r\n',
  'a.tsv': Buffer.from('\uFEFFinput\ttarget\nWho is the agent, "really"?\t007\nPrice in €?\t1.50', 'utf16le'),
  'a.xml':
    '<?xml version="1.0"?><evaluation><qa_pair><question>Who is the agent, &quot;really&quot;?</question><answer>007</answer></qa_pair>\n<qa_pair><question><![CDATA[Price in €?]]></question><answer> 1.50 </answer></qa_pair></evaluation>',
}

test.each(Object.entries(SAME))('%s gives the same tasks and grades as the others', (name, content) => {
  const tasks = read(name, content)
  expect(tasks.map(({ id }) => id)).toEqual(read('a.yaml', SAME['a.yaml']).map(({ id }) => id))
  expect(tasks.map((task) => task.prompt({}).split('\n')[0])).toEqual(['Who is the agent, "really"?', 'Price in €?'])
  const grades = ['007', '7', '1.50', '1.5', 'Hm. <response>\n007</response>'].map((said) =>
    tasks.map((task) => Number(passes(task, said))).join(''),
  )
  expect(grades).toEqual(['10', '00', '01', '01', '10'])
})

test('arguments keep their types, but for a number that reading would change', () => {
  const yaml =
    '- &a { id: 1, prompt: x, calls: [{ tool: t, input: { n: 7, on: true, zip: 007, sha: 1234e56, big: 12345678901234567890 }, returns: 4200 }] }\n- { <<: *a, id: Q 2 }'
  const [first, second] = read('b.yaml', yaml)
  expect(first.calls).toEqual([
    { tool: 't', input: { n: 7, on: true, zip: '007', sha: '1234e56', big: '12345678901234567890' }, returns: '4200' },
  ])
  expect([first.id, second.id, second.calls, second.playsCalls]).toEqual(['1', 'Q_2', first.calls, true])
})

test.each(
  [
    [
      'c.yaml',
      '- prompt: x\n  answer: y\n- prompt: z\n  contians: y',
      /c.yaml:4: "contians" is not a field.*Did you mean contains/,
    ],
    [
      'c.yaml',
      '- { id: a, prompt: x, answer: y }\n- prompt: z\n  id: A\n  answer: y',
      /c.yaml:3: The id "A" is already used by the task on line 1/,
    ],
    ['c.yaml', '- prompt: x\n  matches: "(a"', /c.yaml:2: matches: Invalid regular expression/],
    ['c.yaml', '- prompt: x\n  calls:\n    - tool: a\n    - { tool: b, args: {} }', /c.yaml:4: calls\[1\].*"args"/],
    ['c.yaml', '- prompt: x\n  answer: #1', /c.yaml:2: "answer" has no value/],
    ['c.yaml', '- prompt: x\n  contains: ""', /c.yaml:2: contains: Expected some text/],
    ['c.yaml', '- answer: x\n  prompt: What is issue #42 about?', /c.yaml:2: .*"#42 about\?" as a comment/],
    ['c.yaml', '- prompt: a: b', /c.yaml:1: It is not valid YAML/],
    ['c.yaml', '['.repeat(500_000), /nested more than 32/],
    ['c.yaml', '- '.repeat(50_000), /nested more than 32/],
    ['c.json', '[\n{"prompt": "x"}]', /c.json:2: The task checks nothing/],
    ['c.jsonl', '{"prompt": "x", "answer": "y"}\n{"prompt": ', /c.jsonl:2: It is not valid JSON/],
    ['c.csv', 'Title\nprompt,answer,colour\nx,y,red', /c.csv:2: "colour" is not a field/],
    ['c.csv', 'prompt,answer\n"a\nb",c\nx, y,z', /c.csv:4: "z" is in no named column/],
    ['c.csv', Buffer.from('prompt,answer\nx,caf\xe9', 'latin1'), /c.csv:2: .*Save the file as UTF-8/],
    [
      'c.xml',
      '<evaluation>\n<qa_pair>\n<question>x</question>\n<anser>y</anser></qa_pair></evaluation>',
      /c.xml:4: "anser"/,
    ],
    ['c.xml', `${'<a>'.repeat(100_000)}${'</a>'.repeat(100_000)}`, /nested more than 32/],
    [
      'c.yaml',
      'name: x\nevals:\n  - { prompt: x, answer: y }',
      /c.yaml:\d: The list is under "evals". Rename that to "tasks"/,
    ],
    ['c.json', '{"evals": [{"prompt": "x"}]}', /Rename that to "tasks"/],
    ['c.csv', 'topic,__expected\nx,contains: y', /c.csv:1: "__expected" is promptfoo's.*"contains"/],
    ['c.jsonl', '{"input": "x", "targte": "y"}', /"targte" is not a field/],
    [
      'c.jsonl',
      '{"input": "x", "choices": ["a", "b"], "target": 1}',
      /c.jsonl:1: The target "1" is none of the choices/,
    ],
    ['c.jsonl', '{"input": "x", "target": "y", "files": {"a": "b"}}', /cannot give "files"/],
    ['c.jsonl', '{"input": [{"role": "user", "content": [{"type": "image"}]}], "target": "y"}', /hold only text/],
    ['c.json', ' '.repeat(3 * 2 ** 20), /over the limit of 2 MiB/],
  ].map(([name, content, message]) => ({ name, content, message })),
)('$name is refused with $message', ({ name, content, message }) => {
  expect(() => read(name, content)).toThrow(message)
})

test('any one of a list of targets will do, and each is found as by contains', () => {
  const [task] = read('targets.jsonl', '{"input": "How many?", "target": ["no", "4200", "n/a"]}')
  const said = ['No.', 'It is 4,200.', 'N/A', 'I do not know.', '4200.5', '-4200']
  expect(said.map((answer) => passes(task, answer))).toEqual([true, true, true, false, false, false])
})

const ALONE = '\n\nEnd your reply with the answer alone, between <response> and </response>.'

test.each(['a.yaml', 'a.json', 'a.jsonl', 'a.csv', 'a.xml'])('in %s, "answer" asks for the answer alone', (name) => {
  const [task] = read(name, SAME[name])
  expect(task.prompt({})).toBe(`Who is the agent, "really"?${ALONE}`)
  expect(defineTask(task).prompt({})).toBe(task.prompt({}))
})

test('so it does in code, unless the prompt has asked already', () => {
  const promptOf = (prompt) => defineTask(defineTask({ id: 'a', prompt, answer: '7' })).prompt({ given: 'it' })
  expect(promptOf(({ given }) => `Count ${given}.`)).toBe(`Count it.${ALONE}`)
  expect(promptOf('Put it in <response>.')).toBe('Put it in <response>.')
})

test('lacks and anyOrder are read from CSV too', () => {
  const [task] = read('d.csv', 'prompt,calls,Any order,lacks\nx,"[a, b]",TRUE,not')
  expect(task).toMatchObject({ anyOrder: true, lacks: 'not' })
})

test.each([
  ['m.jsonl', '{"input": "Which is a tree?", "choices": ["Fern", "Oak", 7], "target": "B", "id": null, "level": 2}'],
  ['m.json', '[{"question": "Which is a tree?", "choices": ["Fern", "Oak", "7"], "answer": "Oak"}]'],
  ['m.csv', 'input,target,choices,source\nWhich is a tree?,B,"Fern,Oak,7",mine'],
])('the choices in %s are listed by letter, and only the right letter passes', (name, content) => {
  const [task] = read(name, content)
  expect(task.prompt({})).toMatch(/^Which is a tree\?\n\nA\) Fern\nB\) Oak\nC\) 7\n.*letter.*<response>/s)
  const said = ['So: <response>B</response>', '(b)', '<response>A</response> and not B', 'A or B']
  expect(said.map((answer) => passes(task, answer))).toEqual([true, true, false, false])
})

test("Inspect's content parts, system messages and extra fields load", () => {
  const input = [
    { role: 'system', content: 'Be brief.' },
    { role: 'user', content: [{ type: 'text', text: 'Greet me.' }] },
  ]
  const [task] = read('p.jsonl', JSON.stringify({ input, target: 'hello', label: 'x', sandbox: 'docker', files: {} }))
  expect([task.prompt({}), task.contains]).toEqual(['Be brief.\n\nGreet me.', 'hello'])
})

test('XML may have other elements and attributes', () => {
  const xml = `<evaluation version="2"><metadata><name>Shop</name></metadata><group name="easy">
    <qa_pair id="q1" difficulty="low"><question lang="en">How many?</question><answer type="int">3</answer>
    <tools><tool>a</tool></tools><hint>x</hint><hint>y</hint></qa_pair></group></evaluation>`
  expect(read('e.xml', xml)).toMatchObject([{ id: 'q1', answer: '3' }])
})

test('a cell holds one command or follow-up as text, or a list of them', () => {
  const rows = [
    'a,Do it,echo a: b,Ann Lee',
    'b,Do it,"[""git a"", { run: git b, returns: 007 }]","{ say: Ann, when: which }"',
  ]
  expect(read('turns.csv', ['id,prompt,commands,follow-ups', ...rows].join('\n'))).toMatchObject([
    { commands: [{ run: 'echo a: b' }], followUps: [{ say: 'Ann Lee' }] },
    { commands: [{ run: 'git a' }, { run: 'git b', returns: '007' }], followUps: [{ say: 'Ann', when: 'which' }] },
  ])
})

test('a call with anyInput is met by other arguments that give its result', () => {
  const [task] = read(
    'any.yaml',
    "- { prompt: Count., calls: [{ tool: query, input: { sql: SELECT 1 }, anyInput: true, returns: '3' }] }",
  )
  const made = (text) => [{ tool: 'query', server: 'db', input: { sql: 'select 1' }, result: { isError: false, text } }]
  expect([passes(task, '', made('3')), passes(task, '', made('4'))]).toEqual([true, false])
  expect(passes({ calls: [{ ...task.calls[0], anyInput: false }] }, '', made('3'))).toBe(false)
})

test('two tasks with one prompt and no id are refused for that', () => {
  expect(() => read('twins.yaml', '- { prompt: Who?, answer: A }\n- { prompt: Who?, answer: B }')).toThrow(
    'twins.yaml:2: It has the same prompt as the task on line 1. Give each an id',
  )
})
