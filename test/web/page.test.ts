import { describe, expect } from "vitest";
import { arrives, finding, NO_LADDER, prompted, withReadyTask } from "../engine/turns.ts";
import { adds, eventually, test } from "../support/project.ts";
import { ASKING, withShots } from "./board.ts";

import { hasBrowser, withBrowser } from "./browser.ts";

describe.runIf(hasBrowser)("the page", () => {
  const visit = withBrowser();
  const hasFocus = (locator) => locator.evaluate((element) => element === document.activeElement);

  test("questions are answered in place, and live updates keep the typing and the focus", async ({ project }) => {
    project.create().addTask("b", ASKING, "7-blocked").addTask("c", ASKING.replace("Export", "Print"), "7-blocked");
    const { page, card, button, faults } = await visit(project);
    const field = card("Print the list").getByLabel("Your answer to question 1");
    await field.click();
    await page.keyboard.type("Half an ans");

    project.addTask("a", ASKING.replace("Export", "Mail"), "7-blocked").drag("b", "8-paused");
    await card("Mail the list").waitFor();
    await card("Export the list").waitFor({ state: "detached" });
    project.editTask("c", (text) => text.replace("Which format?", "Which paper?"));
    await page.getByText("changed or answered elsewhere").waitFor();
    project.drag("c", "8-paused");
    await page.getByText("This task has moved on").waitFor();
    await page.keyboard.type("wer");
    expect([await field.inputValue(), await hasFocus(field)]).toEqual(["Half an answer", true]);
    await button("Discard").click();

    await button("JSON", card("Mail the list")).click();
    await card("Mail the list").getByText("You blocked it.").waitFor();
    expect(project.taskText("a")).toContain("Answer: JSON");
    await button("Try again").click();
    await page.getByText("Nothing needs you").waitFor();
    expect(project.taskFile("a")).toContain("1-outstanding");
    expect(faults).toEqual([]);
  });

  test("ready work is read, sent back, read again and approved", async ({ project }) => {
    const writer = [adds("hello"), adds("hello", { "src/loud.js": "" })];
    await withReadyTask(project, { script: { writer, reviewer: finding("judgement", "Is it polite?") } });
    withShots(project, "hello", "It greets");
    const { page, button, faults } = await visit(project);
    for (const when of ["Before", "After"]) {
      const picture = page.getByAltText(`${when} the change: It greets`);
      expect(await picture.evaluate((image) => image.decode().then(() => image.naturalWidth))).toBe(1);
    }
    for (const name of ["Receipt", "Review", "Diff"]) await page.locator("summary", { hasText: name }).click();
    await page.getByRole("heading", { name: "What was not shown" }).waitFor();
    await page.getByText("Is it polite?", { exact: true }).waitFor();
    await page.getByText('export const says = "hello";').waitFor();

    // In the dialog, the same card stays on the screen while its work is replaced.
    await button("Say hello").click();
    const dialog = page.getByRole("dialog");
    await button("Request changes", dialog).click();
    await eventually("the focus in the feedback", () => hasFocus(dialog.getByLabel("What should change")));
    await page.keyboard.type("Louder");
    await page.keyboard.press("Enter");
    await arrives(project, "hello", "1-outstanding");
    await project.runUntilIdle();
    expect(project.calls("writer").at(-1).prompt).toContain("Louder");
    await button("I have read it again", dialog).waitFor();
    expect(await button("Approve", dialog).count()).toBe(0);
    await button("I have read it again", dialog).click();
    await button("Approve", dialog).click();
    await page.getByText(/^Merged hello into main/).waitFor();
    expect(project.exists("src/loud.js")).toBe(true);
    expect(faults).toEqual([]);
  });

  test("tasks are added, found, dragged and moved by keyboard, and the loop is paused", async ({ project }) => {
    const { page, button, faults, running } = await visit(project.create());
    await page.getByText("No tasks yet").waitFor();
    await page.getByLabel("New task").fill("Plant trees\nOaks, mostly");
    await page.keyboard.press("Enter");
    await page.getByText("Added plant-trees.").waitFor();
    project.addTask("other");
    await page.getByRole("link", { name: "Folders" }).click();
    const folder = (name) => page.getByRole("region", { name });
    const tile = (name) => folder(name).getByRole("button", { name: "Plant trees" });
    await button("Say hello").waitFor();

    await tile("Outstanding").dragTo(folder("Paused"));
    await tile("Paused").press("6");
    await tile("Complete").waitFor();
    expect(await hasFocus(tile("Complete"))).toBe(true);
    expect(project.taskFile("plant-trees")).toContain("6-complete");
    await page.keyboard.press("Enter");
    await page.getByRole("combobox", { name: "Folder" }).selectOption("1-outstanding");
    await button("Move").click();
    await page.getByText("1-outstanding/plant-trees.md").waitFor();
    await tile("Outstanding").waitFor();

    // Both at once: until the next frame, the focus is still inside the closed dialog.
    await Promise.all([page.keyboard.down("Escape"), page.keyboard.down("/")]);
    expect(await hasFocus(page.getByRole("searchbox"))).toBe(true);
    await page.keyboard.type("oaks");
    await button("Say hello").waitFor({ state: "detached" });
    expect(await tile("Outstanding").textContent()).toContain("Oaks, mostly");

    await button("Pause").click();
    await button("Resume").waitFor();
    expect(project.exists("todos/PAUSE")).toBe(true);
    await button("Resume").click();
    await eventually("the pause to end", () => !project.exists("todos/PAUSE"));
    running.child.kill("SIGINT");
    await page.getByText("The board has stopped").waitFor();
    expect(faults).toEqual([]);
  });

  test("Outside text is data: on a dark phone, it is shown as text, and fits", async ({ project }) => {
    const markup = "<img src=x onerror=document.title='ran'>";
    const script = {
      writer: adds("hello", { [`src/${markup}.js`]: `// ${markup} ${"long".repeat(100)}\n` }),
      reviewer: finding("judgement", markup),
    };
    const text = prompted(`title: "${markup}"`).replace(
      "Say hello.",
      `${markup} ![far](http://127.0.0.1/far.png) ${"w".repeat(200)}`,
    );
    await project.create({ settings: NO_LADDER, script }).addTask("hello", text).runUntilIdle();
    const svg = `<svg xmlns="http://www.w3.org/2000/svg"><script>document.title='ran'</script></svg>`;
    project.write({ [`todos/evidence/hello/${markup}.svg`]: svg });
    const { page, faults } = await visit(project, { viewport: { width: 360, height: 740 }, colorScheme: "dark" });
    for (const name of ["Receipt", "Review", "Diff", "Your files"])
      await page.locator("summary", { hasText: name }).click();
    await page.getByRole("cell", { name: `// ${markup}` }).waitFor();
    expect(await page.getByRole("heading", { level: 2 }).textContent()).toBe(markup);
    expect(await page.locator("main img, main script, main svg").count()).toBe(0);
    const look = await page.evaluate(() => ({
      width: document.documentElement.scrollWidth,
      shade: Number(/\d+/.exec(getComputedStyle(document.body).backgroundColor)),
    }));
    expect(look.width).toBe(360);
    expect(look.shade).toBeLessThan(64);
    expect(faults).toEqual([]);

    const [tab] = await Promise.all([
      page.context().waitForEvent("page"),
      page.getByRole("link", { name: ".svg" }).click(),
    ]);
    expect(await tab.locator("body").textContent()).toBe(svg);
    expect([await page.title(), await tab.title()]).not.toContain("ran");
  });
});
