//! LLVM's code for the corpus, with its waits or its nops taken out.

#[path = "../../examples/single_removals/removal.rs"]
mod removal;

use removal::{KINDS, is_of, is_refused_without, llvm_text};
use wavelift_testkit::{LlvmRoute, corpus_group};

#[test]
fn each_kind_is_missed() {
    let Some(route) = LlvmRoute::find() else { return };
    let softmax = corpus_group("core").into_iter().find(|kernel| kernel.name == "softmax").unwrap();
    for chip in ["gfx942", "gfx950", "gfx1100", "gfx1200"] {
        let text = llvm_text(&route, &softmax.source(), chip);
        assert!(!is_refused_without(&text, chip, |_, _| false));
        for (kind, words) in KINDS {
            assert!(
                is_refused_without(&text, chip, |_, line| is_of(words, line)),
                "{kind} on {chip}"
            );
        }
    }
}
