#include "solver/indefinite/block.h"

#include "solver/amg/amg.h"
#include "solver/amg/nodes.h"

void p7_block_prepare(p7_context *ctx, p7_block_solver *block, bool symmetric) {
  if (p7_agree(ctx))
    p7_system_prepare(ctx, &block->system, false);
  block->system.symmetric = symmetric;
}

void p7_block_coarsen(p7_context *ctx, p7_block_solver *block, const p7_settings *settings) {
  p7_system *system = &block->system;
  p7_settings own = *settings;
  own.all_double = true;
  if (own.precond == P7_PRECOND_SCHUR)
    own.precond = P7_PRECOND_AMG;
  if (system->nodes.block_size == 0 && system->symmetric && p7_agree(ctx)) {
    const int size = p7_block_size_recognise(ctx, &system->matrix);
    system->nodes = (p7_nodes){.block_size = size, .modes = size > 1 ? size : 0};
  }
  if (system->nodes.modes > 0)
    p7_amg_resolve_nodes(&own, system->symmetric);
  if (p7_agree(ctx))
    system->character = p7_amg_classify(ctx, system);
  p7_amg_resolve_character(&own, system->character);
  p7_amg_resolve(&own);
  if (p7_agree(ctx))
    block->inverse = p7_amg_create(ctx, &own, system);
}

void p7_block_destroy(p7_context *ctx, p7_block_solver *block) {
  if (block->inverse)
    block->inverse->destroy(ctx, block->inverse);
  block->inverse = NULL;
  p7_system_destroy(ctx, &block->system);
}
