export const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

export const ratio = (above, below) => (below === 0 ? null : above / below);

export const mean = (numbers) => ratio(sum(numbers), numbers.length);

export function median(numbers) {
  const sorted = numbers.toSorted((a, b) => a - b);
  return mean(sorted.slice(Math.floor((sorted.length - 1) / 2), Math.floor(sorted.length / 2) + 1));
}

export const unique = (items) => [...new Set(items)];

export const upTo = (length) => Array.from({ length }, (_, index) => index);

/** All the items that tie for the lowest score. */
export function lowest(items, score) {
  const least = Math.min(...items.map(score));
  return items.filter((item) => score(item) === least);
}

/** Linear between the two ranks around it. */
export function percentile(numbers, p) {
  if (numbers.length === 0) return null;
  const sorted = numbers.toSorted((a, b) => a - b);
  const rank = ((sorted.length - 1) * p) / 100;
  const [lower, upper] = [sorted[Math.floor(rank)], sorted[Math.ceil(rank)]];
  return lower + (upper - lower) * (rank % 1);
}
