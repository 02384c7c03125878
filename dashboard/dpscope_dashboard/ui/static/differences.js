// Puts a frame together from the parts that changed. differences.py describes the reply.

export class LastFrame {
  name = "none";
  #parts = [];

  /** Returns the new frame, which is the base of the next. */
  update(reply) {
    const [name, ...lines] = reply.split("\n");
    this.#parts = lines.map((line) => (line[0] === "+" ? line.slice(1) : this.#parts[line]));
    this.name = name;
    return JSON.parse(this.#parts.join(":["));
  }
}
