// One small function in each language, with a guard, a loop, a statement, a log line and a result.
import { execFileSync } from "node:child_process";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { PYTHON } from "../../../ladder/python.ts";

const GO = fileURLToPath(new URL("../../../tools/installs/.tools/bin", import.meta.url));
const VITEST = fileURLToPath(new URL("../../../tools/verify/node_modules/vitest/vitest.mjs", import.meta.url));
const cargo = () => execFileSync("sh", ["-c", "rustup which cargo || command -v cargo"], { encoding: "utf8" }).trim();

/** `old` and `code` are one file, before and after. `test` takes the comparison that ends its last assertion. */
export const PROGRAMS = {
  TypeScript: {
    tool: VITEST,
    run: `node ${VITEST} run --no-cache`,
    base: { "test/one.test.ts": 'import { test } from "vitest";\ntest("one", () => {});\n' },
    file: "src/shop.ts",
    old: "export const one = 1;\n",
    code: `export function total(prices: number[], off: number): number {
  if (off < 0) {
    throw new RangeError("negative");
  }
  let sum = 0;
  for (const price of prices) {
    sum += price;
  }
  console.log("summed", sum);
  return sum - off;
}
`,
    test: (claim) => ({
      "test/total.test.ts": `import { expect, test } from "vitest";
import { total } from "../src/shop.ts";
test("total", () => {
  expect(() => total([], -1)).toThrow(RangeError);
  expect(total([20, 30], 5) ${claim}).toBe(true);
});
`,
    }),
  },
  Python: {
    tool: PYTHON,
    run: `${PYTHON} -m pytest -p no:cacheprovider --continue-on-collection-errors`,
    base: { "test_one.py": "def test_one():\n    assert 1 + 1 == 2\n" },
    file: "shop.py",
    old: "import logging\n",
    code: `def total(prices, off):
    """Adds the prices up."""
    if off < 0:
        raise ValueError("negative")
    amount = 0
    for price in prices:
        amount += price
    logging.info("summed %s", amount)
    return amount - off
`,
    test: (claim) => ({
      "test_total.py": `import pytest
from shop import total
def test_total():
    with pytest.raises(ValueError):
        total([], -1)
    assert total([20, 30], 5) ${claim}
`,
    }),
  },
  Ruby: {
    tool: "ruby",
    run: `ruby -Ilib -e 'Dir["./test/*_test.rb"].each { |file| require file }'`,
    base: {
      "test/one_test.rb":
        'require "minitest/autorun"\nclass OneTest < Minitest::Test\n  def test_one\n    assert_equal 2, 1 + 1\n  end\nend\n',
    },
    file: "lib/shop.rb",
    old: "ONE = 1\n",
    code: `def total(prices, off)
  if off < 0
    raise ArgumentError, "negative"
  end
  sum = 0
  prices.each do |price|
    sum += price
  end
  warn "summed"
  sum - off
end
`,
    test: (claim) => ({
      "test/total_test.rb": `require "minitest/autorun"
require "shop"
class TotalTest < Minitest::Test
  def test_total
    assert_raises(ArgumentError) { total([], -1) }
    assert total([20, 30], 5) ${claim}
  end
end
`,
    }),
  },
  Go: {
    tool: `${GO}/go`,
    folder: () => GO,
    run: "CGO_ENABLED=0 GOFLAGS=-buildvcs=false GOTOOLCHAIN=local go test -vet=off ./...",
    base: {
      "go.mod": "module shop\n\ngo 1.13\n",
      "one_test.go": 'package shop\n\nimport "testing"\n\nfunc TestOne(t *testing.T) {}\n',
    },
    file: "shop.go",
    old: 'package shop\n\nimport "errors"\n\nvar ErrNegative = errors.New("negative")\n',
    code: `func Total(prices []int, off int) (int, error) {
	if off < 0 {
		return 0, ErrNegative
	}
	sum := 0
	for _, price := range prices {
		sum += price
	}
	println("summed")
	return sum - off, nil
}
`,
    test: (claim) => ({
      "total_test.go": `package shop

import "testing"

func TestTotal(t *testing.T) {
	if _, err := Total(nil, -1); err == nil {
		t.Error("no error")
	}
	if got, _ := Total([]int{20, 30}, 5); !(got ${claim}) {
		t.Error(got)
	}
}
`,
    }),
  },
  Rust: {
    tool: "cargo",
    folder: () => path.dirname(cargo()),
    run: "cargo test --offline --lib --no-fail-fast",
    base: { "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n' },
    file: "src/lib.rs",
    old: "#[test]\nfn one() {\n    assert_eq!(1 + 1, 2);\n}\n",
    code: `pub fn total(prices: &[i32], off: i32) -> Result<i32, String> {
    if off < 0 {
        return Err("negative".into());
    }
    let mut sum = 0;
    for price in prices {
        sum += price;
    }
    println!("summed");
    Ok(sum - off)
}
`,
    inline: (claim) => `#[test]
fn totals() {
    assert!(total(&[], -1).is_err());
    let got = total(&[20, 30], 5).unwrap();
    assert!(got ${claim});
}
`,
  },
  Java: {
    tool: "javac",
    run: "javac -J-XX:TieredStopAtLevel=1 -d out src/*.java test/*.java && for one in test/*.java; do java -cp out $(basename $one .java) || exit 1; done",
    base: {
      "test/OneTest.java": "class OneTest { public static void main(String[] all) {} }\n",
      "src/One.java": "class One {}\n",
    },
    file: "src/Shop.java",
    old: "",
    code: `class Shop {
  static int total(int[] prices, int off) {
    if (off < 0) {
      throw new IllegalArgumentException("negative");
    }
    int sum = 0;
    for (int price : prices) {
      sum += price;
    }
    System.out.println("summed");
    return sum - off;
  }
}
`,
    test: (claim) => ({
      "test/TotalTest.java": `class TotalTest {
  public static void main(String[] all) {
    if (!(Shop.total(new int[] {20, 30}, 5) ${claim})) throw new AssertionError("total");
    try {
      Shop.total(new int[] {}, -1);
      throw new AssertionError("no error");
    } catch (IllegalArgumentException expected) {}
  }
}
`,
    }),
  },
};

/** The same function as a switch. The lines with a + add the case 5, which the program's test takes, and the case 6. */
export const SWITCHES = {
  TypeScript: `export function total(prices: number[], off: number): number {
  switch (off) {
    case -1:
      throw new RangeError("negative");
+    case 5:
+    case 6:
    case 4:
      return 45;
  }
  return 0;
}
`,
  Python: `def total(prices, off):
    match off:
        case -1:
            raise ValueError("negative")
+        case 5:
+            return 45
+        case 6 if prices:
+            return 44
    return 0
`,
  Ruby: `def total(prices, off)
  case off
  when -1
    raise ArgumentError, "negative"
+  when 5, 7
+    45
+  when 6
+    44
  else
    0
  end
end
`,
  Go: `func Total(prices []int, off int) (int, error) {
	switch off {
	case -1:
		return 0, ErrNegative
+	case 6:
+		return 44, nil
	}
	switch {
+	case off == 5, off == 7:
+		fallthrough
	case off == 4:
		return 45, nil
	}
	return 0, nil
}
`,
  Rust: `pub fn total(_prices: &[i32], off: i32) -> Result<i32, String> {
    match off {
        -1 => Err("negative".into()),
+        5 | 7 => {
+            Ok(45)
+        }
+        n if n == 6 => {
+            Ok(44)
+        }
        _ => Ok(0),
    }
}
`,
  Java: `class Shop {
  static int total(int[] prices, int off) {
    switch (off) {
      case -1:
        throw new IllegalArgumentException("negative");
+      case 5:
+      case 6:
      case 4:
        return 45;
    }
    return 0;
  }
}
`,
};
