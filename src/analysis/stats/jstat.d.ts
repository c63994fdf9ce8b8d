// jStat ships no types.
declare module 'jstat' {
  const jStat: {
    ibeta(x: number, a: number, b: number): number
    ibetainv(p: number, a: number, b: number): number
    combinationln(n: number, k: number): number
    normal: { inv(p: number, mean: number, deviation: number): number }
    chisquare: { inv(p: number, df: number): number }
    studentt: { inv(p: number, df: number): number }
  }
  export default jStat
}
