import { type Summary, summarise } from '../analysis/summary.ts'
import { CHARTS_DIR, PAGE_FILE, REPORT_FILE, SUMMARY_FILE } from '../store/layout.ts'
import { readRun, type StoredRun } from '../store/read/run.ts'
import type { Store } from '../store/store.ts'
import { unfolded } from './document.ts'
import { renderMarkdown } from './markdown.ts'
import { composeReport } from './sections/report.ts'

export { expectationsHold } from '../analysis/expectations/expectation.ts'

export interface ReportOptions {
  /** Whether to build report.html, which reads every transcript. Default: true. */
  html?: boolean
}

export interface Report {
  summary: Summary
  /** Each file's text, by its path in the run folder. */
  files: Map<string, string>
}

/** Builds the report without writing it. It depends on the folder's content alone: no clock, path or locale. */
export async function buildReport(store: Store, options: ReportOptions = {}): Promise<Report> {
  const run = readRun(store)
  const summary = store.redactor.json(summarise(run))
  const files = await render(summary, run, options)
  return { summary, files: new Map([[SUMMARY_FILE, `${JSON.stringify(summary, null, 2)}\n`], ...files]) }
}

/** Every file but summary.json. The summary must be redacted before a renderer escapes a secret beyond recognition. */
async function render(summary: Summary, run: StoredRun, { html = true }: ReportOptions): Promise<Report['files']> {
  const document = composeReport(summary)
  const files = new Map([[REPORT_FILE, renderMarkdown(document)]])
  for (const part of unfolded([...document.opening, ...document.sections.flatMap(({ parts }) => parts)])) {
    if (part.kind === 'chart') files.set(`${CHARTS_DIR}/${part.name}.svg`, part.svg)
  }
  if (html) files.set(PAGE_FILE, (await import('./html/page.ts')).renderPage(document, run))
  return files
}

/** Writes summary.json, report.md, charts/ and report.html. Throws a UsageError when the folder is no run. */
export async function writeReport(store: Store, options: ReportOptions = {}): Promise<Summary> {
  const run = readRun(store)
  // As JSON, so that redaction touches strings alone and never a run of digits in a number.
  const summary = store.writeJson(SUMMARY_FILE, summarise(run))
  const files = await render(summary, run, options)
  for (const [path, text] of files) store.write(path, text)
  // What an earlier report left would show old figures beside the new.
  const charts = store.list(CHARTS_DIR).filter((name) => name.endsWith('.svg'))
  for (const path of [PAGE_FILE, ...charts.map((name) => `${CHARTS_DIR}/${name}`)]) {
    if (!files.has(path)) store.remove(path)
  }
  return summary
}
