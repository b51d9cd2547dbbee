//! The cache bits of each access: for its scope, for its flags, and as the input gave them.

use wavelift_isa::CachePolicy;
use wavelift_kir::{Access, AccessFlags, Scope, Space};
use wavelift_target::{CacheModel, Feature};

use super::Selector;

/// RDNA4's temporal hint for data that is not worth caching.
const NONTEMPORAL: CachePolicy = CachePolicy::with_hint(1);

impl Selector<'_> {
    pub(super) fn load_policy(&self, access: Access) -> CachePolicy {
        let coherent = match (self.chip.caches, self.coherence(access)) {
            (_, Scope::Thread | Scope::Wave)
            | (CacheModel::Gcn | CacheModel::Cdna2, Scope::Workgroup) => CachePolicy::NONE,
            (CacheModel::Cdna3 | CacheModel::Rdna4, scope) => self.scope_bits(scope),
            (_, Scope::Device | Scope::System) if self.chip.has(Feature::L1BypassBit) => {
                CachePolicy::GLC | CachePolicy::DLC
            }
            _ => CachePolicy::GLC,
        };
        // Hint 7 has no meaning for a load.
        let policy = coherent | self.flag_bits(access, false);
        if policy.hint() == 7 { policy.without(CachePolicy::with_hint(7)) } else { policy }
    }

    pub(super) fn store_policy(&self, access: Access) -> CachePolicy {
        let coherent = match access.space {
            Space::Workgroup => CachePolicy::NONE,
            _ if self.chip.has(Feature::WriteThroughStores) => CachePolicy::SC0 | CachePolicy::SC1,
            _ => self.scope_bits(self.coherence(access)),
        };
        coherent | self.flag_bits(access, true)
    }

    /// Of the input's own bits, an atomic keeps those that widen its scope.
    pub(super) fn atomic_policy(&self, access: Access) -> CachePolicy {
        let (scope, given) = (self.coherence(access), self.given_bits(access.flags.cache_bits));
        match self.chip.caches {
            // Here `sc0` asks for the result, and every atomic reaches the device.
            CacheModel::Cdna3 if scope == Scope::System || given.contains(CachePolicy::SC1) => {
                CachePolicy::SC1
            }
            CacheModel::Rdna4 => {
                CachePolicy::with_scope(self.scope_bits(scope).scope().max(given.scope()))
            }
            _ => CachePolicy::NONE,
        }
    }

    /// The bits that name `scope`, on the chips that have such bits.
    pub(super) fn scope_bits(&self, scope: Scope) -> CachePolicy {
        match (self.chip.caches, scope) {
            (CacheModel::Cdna3, Scope::Workgroup) => CachePolicy::SC0,
            (CacheModel::Cdna3, Scope::Device) => CachePolicy::SC1,
            (CacheModel::Cdna3, Scope::System) => CachePolicy::SC0 | CachePolicy::SC1,
            (CacheModel::Rdna4, Scope::Workgroup) => CachePolicy::SCOPE_SE,
            (CacheModel::Rdna4, Scope::Device) => CachePolicy::SCOPE_DEV,
            (CacheModel::Rdna4, Scope::System) => CachePolicy::SCOPE_SYS,
            _ => CachePolicy::NONE,
        }
    }

    /// What LLVM gives a load or a store that is volatile or nontemporal.
    fn flag_bits(&self, access: Access, is_store: bool) -> CachePolicy {
        let AccessFlags { volatile, nontemporal, cache_bits, .. } = access.flags;
        let only_if = |applies, bits| if applies { bits } else { CachePolicy::NONE };
        let skips_last_level = !self.chip.has(Feature::L1BypassBit);
        let bits = match self.chip.caches {
            _ if access.space == Space::Workgroup || access.scope != Scope::Thread => {
                CachePolicy::NONE
            }
            CacheModel::Rdna4 => {
                only_if(volatile, CachePolicy::SCOPE_SYS)
                    | only_if(nontemporal && cache_bits & 7 == 0, NONTEMPORAL)
            }
            CacheModel::Cdna3 if volatile => CachePolicy::SC0 | CachePolicy::SC1,
            CacheModel::Rdna if volatile && is_store => only_if(skips_last_level, CachePolicy::DLC),
            CacheModel::Rdna if volatile => CachePolicy::GLC | CachePolicy::DLC,
            _ if volatile => only_if(!is_store, CachePolicy::GLC),
            _ if !nontemporal => CachePolicy::NONE,
            CacheModel::Cdna3 => CachePolicy::NT,
            CacheModel::Rdna => {
                CachePolicy::SLC
                    | only_if(is_store, CachePolicy::GLC)
                    | only_if(skips_last_level, CachePolicy::DLC)
            }
            CacheModel::Gcn | CacheModel::Cdna2 => CachePolicy::GLC | CachePolicy::SLC,
        };
        bits | self.given_bits(cache_bits)
    }

    /// The `aux` of a buffer intrinsic, without the bits that the chip lacks.
    fn given_bits(&self, aux: u8) -> CachePolicy {
        if self.chip.caches == CacheModel::Rdna4 {
            return CachePolicy::with_hint(aux & 7) | CachePolicy::with_scope(aux >> 3 & 3);
        }
        let bits = [
            (0, CachePolicy::GLC, true),
            (1, CachePolicy::SLC, true),
            (2, CachePolicy::DLC, self.chip.caches == CacheModel::Rdna),
            (4, CachePolicy::SCC, self.chip.has(Feature::L2Control)),
        ];
        let given = bits.into_iter().filter(|&(place, _, exists)| exists && aux >> place & 1 == 1);
        given.fold(CachePolicy::NONE, |policy, (_, bit, _)| policy | bit)
    }

    /// The scope that the caches must keep for `access`. LDS and scratch have none to keep.
    fn coherence(&self, access: Access) -> Scope {
        match (access.space, access.scope) {
            (Space::Workgroup | Space::Private | Space::Constant, _) => Scope::Thread,
            (_, Scope::Workgroup) if self.kernel.signature.cu_mode => Scope::Wave,
            (_, scope) => scope,
        }
    }
}
