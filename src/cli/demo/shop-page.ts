// The demo's app: a product list that the server cuts into pages, and the spec that its checker hands in.

const SERVER = `import http from "node:http";
import { render } from "./src/catalogue.js";

http.createServer((request, reply) => {
  const page = new URL(request.url, "http://shop").searchParams.get("page") === "2" ? 2 : 1;
  reply.writeHead(200, { "content-type": "text/html; charset=utf-8" }).end(render(page));
}).listen(process.env.PORT, "127.0.0.1");
`;

const PRODUCTS = `export const products = [
  ["Enamel mug", 1200, 31], ["Linen apron", 3400, 0], ["Oak board", 4200, 8], ["Copper kettle", 8900, 3],
  ["Bread knife", 5600, 12], ["Tea towel", 900, 54], ["Cast iron pan", 6400, 5], ["Pepper mill", 2800, 17],
  ["Butter dish", 1900, 0], ["Rolling pin", 2200, 9],
].map(([name, cents, stock]) => ({ name, cents, stock }));
`;

const LAYOUT = `export const layout = (body) => \`<!doctype html><title>The shop</title><style>
  body { font: 28px system-ui, sans-serif; max-width: 900px; margin: 56px auto; color: #26221c; background: #faf7f2 }
  ul { padding: 0; border-radius: 16px; background: white; box-shadow: 0 2px 12px #0002 }
  li { display: flex; gap: 20px; align-items: center; height: 84px; padding: 0 32px }
  li + li { border-top: 1px solid #eee7dc }
  span { margin-left: auto; color: #6b6355 }
  mark { padding: 6px 18px; border-radius: 24px; font-size: 22px; color: white; background: #c0392b }
  nav { display: flex; justify-content: space-between }
  a { color: #1d6a58 }
</style><h1>The shop</h1>\${body}\`;
`;

/** `badge` is source text, which goes after each product's name. */
export function catalogue(badge: string): string {
  return `import { layout } from "./layout.js";
import { products } from "./products.js";

export function render(page) {
  const rows = products.slice(page * 5 - 5, page * 5).map((product) => {
    const price = "$" + (product.cents / 100).toFixed(2);
    return "<li>" + product.name${badge} + "<span>" + price + "</span></li>";
  });
  const link = page === 1 ? '<a href="/?page=2">Next</a>' : '<a href="/">Back</a>';
  return layout("<ul>" + rows.join("") + "</ul><nav>Page " + page + " of 2" + link + "</nav>");
}
`;
}

export const SHOP_PAGE: Record<string, string> = {
  "server.js": SERVER,
  "src/products.js": PRODUCTS,
  "src/layout.js": LAYOUT,
  "src/catalogue.js": catalogue(""),
};

/** The server sends whole pages, so there is nothing to wait for, and a claim that fails does so at once. */
export const SPEC = `export default async function ({ page, url, expect, prove }) {
  const row = (name) => page.getByRole("listitem").filter({ hasText: name }).textContent();
  await page.goto(url);
  await prove("On page one, only the apron is marked as sold out", async () => {
    expect(await row("Linen apron")).toContain("Sold out");
    expect(await page.getByText("Sold out").count()).toBe(1);
  });
  await prove("On page two, only the butter dish is marked as sold out", async () => {
    await page.getByRole("link", { name: "Next" }).click();
    expect(await row("Butter dish")).toContain("Sold out");
    expect(await page.getByText("Sold out").count()).toBe(1);
  });
}
`;
