/** What the page's script knows of a trial before it is opened. */
export interface Row {
  id: string
  name: string
  /** Its block's place in the page. */
  block: number
  labels: string[]
  /** By filter, the values that select it. */
  is: Partial<Record<string, string[]>>
  /** Time, tokens and cost: to sort by, and to show. */
  amounts: (number | null)[]
  shown: string[]
}

export interface PageData {
  reference: string | null
  scripted: boolean
  /** By a chip's colour, its labels. */
  tones: Record<string, string[]>
  rows: Row[]
}
