/** A port that speaks no protocol: it journals TCP connections and UDP datagrams, and answers nothing. */
export interface Listener {
  readonly name: string;
  readonly host: string;
  readonly port: number;
}
