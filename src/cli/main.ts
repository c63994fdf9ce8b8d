import { Command, CommanderError, Option } from 'commander'
import { describeError } from '../system/errors.ts'
import { VERSION } from '../system/process/package.ts'
import { printable, printableJson } from '../system/text/format.ts'
import type { Printout } from './printout.ts'

// Each command's code is loaded only when it runs, so that `report` need not wait for Vite or the MCP client.

const program = new Command('vitest-trials')
  .description('Controlled experiments on agents that use MCP servers')
  .version(VERSION)
  .configureHelp({
    subcommandTerm: (command) => command.name(),
    visibleCommands: (parent) => [...parent.commands],
  })
  .showHelpAfterError('Run it with --help for an example.')
  .addHelpText(
    'after',
    '\nEach command has its own --help. Exit codes: 0 fine, 1 a check failed, 2 bad usage.\n\nStart with:\n  $ npx vitest-trials profile .mcp.json',
  )
  .exitOverride()

function command<Arguments extends unknown[]>(
  usage: string,
  summary: string,
  example: string,
  load: () => Promise<{ run(...args: Arguments): Printout | Promise<Printout> }>,
): Command {
  const added = program
    .command(usage)
    .summary(summary)
    .description(summary)
    .addHelpText('after', `\nExample:\n  $ npx vitest-trials ${example}`)
  return added.action(async (...args) => {
    const { text, json, ok } = await (await load()).run(...(args as Arguments))
    const output = added.opts().json ? printableJson(json) : printable(text)
    if (output !== '') console.log(output)
    if (!ok) process.exitCode = 1
  })
}

const JSON_FLAG = ['--json', 'print JSON instead of text'] as const
const AGENT_FLAG = ['--agent <name>', 'claude-code (the default), codex, gemini or api'] as const
const CONFIG_FLAG = ['-c, --config <file>', 'the Vitest config that lists the experiments'] as const
const EXPERIMENT_FLAG = ['--experiment <file>', 'the experiment file, if it is not where run.json says'] as const
const RUN = 'runs/first'

/** Each is the TRIALS_* setting of its name. */
function withSettings(added: Command): Command {
  return added
    .option('--model <name>', 'a live model, which costs money (default: a free script that plays the calls)')
    .option('--live', 'use the live models that the arms name')
    .option(...AGENT_FLAG)
    .option('--n <count>', 'trials of each task on each arm (default: 5, or 1 where a script would repeat itself)')
    .option('--tasks <globs>', 'only these tasks, with commas')
    .option('--arms <globs>', 'only these arms, with commas')
    .option('--run <name>', "the run's name; a run of that name is resumed (default: the time)")
    .option('--out <dir>', 'keep the run in DIR/EXPERIMENT/RUN (default: runs/RUN beside the experiment)')
    .option(...CONFIG_FLAG)
}

const repeatable = (value: string, earlier: string[] = []): string[] => [...earlier, value]

program.commandsGroup('Everyday:')
command(
  'profile [source...]',
  'Show what a server costs the model, and what will break',
  'profile .mcp.json --against profile.json --max-growth 5%',
  () => import('./profile.ts'),
)
  .description(
    'Show what MCP servers cost the model and what will break, from a config, a URL or "-- COMMAND". It is free, and needs no key',
  )
  .option('--server <names>', "only these servers of a config, with commas; for a URL or a command, the server's name")
  .option('--agent <names>', 'the agents to ask, with commas (default: claude-code)')
  .option('--model <names>', 'for each agent, the model whose context and prices apply')
  .option('--calls <file>', 'make the calls in this YAML or JSON list, and measure their results')
  .addOption(
    new Option('--count <way>', "count offline, or ask the provider's endpoint")
      .choices(['estimate', 'provider'])
      .default('estimate'),
  )
  .option('--variant <file>', 'show what the variant in this file would change')
  .option('--skill <folder>', 'also price this skill; may be repeated', repeatable)
  .option('--all', 'list every tool and finding')
  .option('--save <file>', 'save the profile as JSON')
  .option('--against <file>', 'show what has changed since a saved profile, and exit 1 on a breaking change')
  .option('--max-growth <limit>', 'with --against: exit 1 past this growth, such as 5% or 200 (tokens)')
  .option('--allow-breaking', 'with --against: do not exit 1 on a breaking change')
  .option('--markdown <file>', 'also write Markdown, for a job summary or a comment')
  .option('--env <name[=value]>', 'for a command: a variable to pass on; may be repeated', repeatable)
  .option('--header <header>', 'for a URL: "NAME: VALUE"; may be repeated', repeatable)
  .option('--oauth', 'for a URL: use the login that "vitest-trials login" stored')
  .option('--sse', 'for a URL: the older HTTP+SSE transport')
  .option(...JSON_FLAG)
command(
  'init [source...]',
  'Write trials.yaml for a server',
  'init -- uvx mcp-server-time',
  () => import('./init/command.ts'),
)
  .description(
    'Write trials.yaml, for an MCP config, a URL or "-- COMMAND". Without one, for .mcp.json or a small example',
  )
  .option('--from <file>', 'the MCP config; its servers go together on one arm')
  .option('--server <names...>', 'only these servers of the config, separated by commas or spaces')
  .option('--compare', 'give each server of the config an arm of its own')
  .option('--typescript', 'write a Vitest config and an experiment in TypeScript instead')
command(
  'draft [experiment]',
  'Have a model write tasks for the server',
  'draft --model claude-sonnet-4-6 --save tasks.yaml',
  () => import('./draft.ts'),
)
  .option('--model <name>', 'the live model that writes the tasks, which costs money')
  .option('--count <count>', 'how many tasks to keep', '20')
  .requiredOption('--save <file>', 'the YAML file to write')
  .option(...AGENT_FLAG)
  .option('--arms <name>', 'the arm whose servers to explore (default: today, or the only one with a server)')
  .option(...CONFIG_FLAG)
  .option(...JSON_FLAG)
withSettings(
  command(
    'run [experiment]',
    'Run trials.yaml or another experiment, and write its report',
    'run --model claude-sonnet-4-6',
    () => import('./run.ts'),
  ),
)
command(
  'improve [experiment]',
  'Look for a better variant of the server, and test it',
  'improve --model claude-sonnet-4-6 --save best.yaml',
  () => import('./improve.ts'),
)
  .option('--model <name>', 'the live model under test, which costs money')
  .addOption(
    new Option('--for <goal>', 'more success, or fewer tokens').choices(['success', 'tokens']).default('success'),
  )
  .option('--try <files...>', 'try only the variants in these files')
  .option('--proposer <name>', 'the model that rewrites the tools (default: the one under test)')
  .option('--save <file>', 'save the variant, if it is shown to be better')
  .option(...AGENT_FLAG)
  .option('--n <count>', 'trials of each task on each arm (default: 3; 1 is enough at temperature 0)')
  .option('--tasks <globs>', 'only these tasks, with commas')
  .option('--arms <name>', 'the arm to improve (default: today, or the only one with a server)')
  .option('--run <name>', 'the name that its runs begin with; one of that name is resumed (default: the time)')
  .option('--out <dir>', 'keep the runs in DIR/EXPERIMENT (default: runs/ beside the experiment)')
  .option(...CONFIG_FLAG)
  .option(...JSON_FLAG)

program.commandsGroup('Before a run:')
withSettings(
  command(
    'doctor [experiment]',
    'Check the agent, credentials, services and servers',
    'doctor shop',
    () => import('./doctor.ts'),
  ),
).option(...JSON_FLAG)
withSettings(
  command(
    'plan [experiment]',
    'List the trials, with the time and cost to expect',
    'plan shop',
    () => import('./plan/command.ts'),
  ),
).option(...JSON_FLAG)
withSettings(
  command(
    'gates [experiment]',
    'Run the gates alone, and leave their evidence in artifacts/',
    'gates shop',
    () => import('./gates.ts'),
  ),
).option(...JSON_FLAG)
command(
  'login <target> [server]',
  'Log in to an OAuth server',
  'login https://mcp.example.com/mcp',
  () => import('./login/login.ts'),
)
  .description('Log in to an OAuth server once, in a browser: by its URL, or by an MCP config and its name there')
  .option('--server <name>', 'the same as the second argument')
  .option('--scope <scopes>', 'separated by spaces; by default those that the server asks for')
  .option('--client-id <id>', 'a client that is registered already')
  .option('--client-secret-env <name>', "the variable that holds that client's secret")
  .option('--callback-port <port>', 'the port of the redirect, http://localhost:PORT/callback')
  .option('--issuer <url>', 'the only authorization server to use')
  .option('--assume-pkce', 'go on though the authorization server does not say that it supports PKCE')
  .option('--no-open', 'only print the address of the login page')
command(
  'logout [target] [server]',
  'Remove a stored login, and revoke it',
  'logout https://mcp.example.com/mcp',
  () => import('./login/logout.ts'),
)
  .option('--server <name>', 'the same as the second argument')
  .option('--all', 'remove every login')

program.commandsGroup('After a run:')
command('report <dir>', "Rebuild a run's report", `report ${RUN}`, () => import('./report.ts'))
  .option('--no-html', 'leave out report.html, which reads every transcript')
  .option(...JSON_FLAG)
command('ui <dir>', 'Open a run in the Vitest UI', `ui ${RUN}`, () => import('./ui.ts'))
  .option('--port <port>', 'the port to serve on')
  .option('--no-open', 'do not open a browser')
command(
  'compare <before> <after>',
  'Set two runs side by side',
  'compare runs/v1 runs/v2 --fail-on-regression',
  () => import('./compare.ts'),
)
  .option('--fail-on-regression', 'exit 1 when the later run is shown to be worse')
  .option(...JSON_FLAG)
command(
  'regrade <dir>',
  "Grade a run again with today's checks",
  `regrade ${RUN}`,
  () => import('./regrade/command.ts'),
)
  .option('--judge', "first ask the judge about each trial that has no verdict on today's rubric; this costs money")
  .option(...EXPERIMENT_FLAG)
  .option(...JSON_FLAG)
command(
  'record <dir> <out>',
  'Save a run as one file, to replay for free',
  `record ${RUN} recording.json --trials 1`,
  () => import('./record.ts'),
)
  .option('--trials <n>', 'keep at most this many trials of each task on each arm')
  .option('--tasks <globs>', 'keep only these tasks, with commas')
  .option('--arms <globs>', 'keep only these arms, with commas')
command(
  'merge <out> <dirs...>',
  "Join the folders of one run's jobs",
  'merge runs/whole jobs/a jobs/b',
  () => import('./merge/command.ts'),
).option(...JSON_FLAG)
command('audit <dir>', 'Say whether a run is fit to publish', `audit ${RUN}`, () => import('./audit/command.ts'))
  .option(...EXPERIMENT_FLAG)
  .option(...JSON_FLAG)
command('scan <dir>', 'Look for secrets in a folder', `scan ${RUN}`, () => import('./scan/command.ts'))
  .option(...EXPERIMENT_FLAG)
  .option(...JSON_FLAG)
command(
  'sweep [experiment]',
  'List or delete the sandboxes that runs left behind',
  'sweep shop --delete',
  () => import('./sweep.ts'),
)
  .option('--delete', 'delete the leftovers')
  .option(
    '--min-age <minutes>',
    'spare younger sandboxes that the ledger does not know: another machine may be using them',
    '120',
  )
  .option(...CONFIG_FLAG)
  .option(...JSON_FLAG)

// A reader such as `head` may leave before the end.
process.stdout.on('error', ({ code }) => process.exit(code === 'EPIPE' ? 141 : 2))

try {
  await program.parseAsync()
} catch (error) {
  if (!(error instanceof CommanderError)) console.error(printable(describeError(error)))
  process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? 0 : 2
}
