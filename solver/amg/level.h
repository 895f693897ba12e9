/* The levels of an algebraic multigrid. */
#ifndef P7_AMG_LEVEL_H
#define P7_AMG_LEVEL_H

#include "solver/amg/inverse.h"
#include "solver/amg/nodes/node_graph.h"
#include "solver/amg/smoother.h"
#include "solver/amg/transfer.h"
#include "solver/linalg/pieces.h"
#include "solver/linalg/product.h"
#include "solver/linalg/system.h"

enum { P7_WORK_VECTORS = 3 };

/* The way to a next level that every rank holds whole, and back: see replica.c. */
typedef struct {
  p7_transfer terms;        /* the columns of R for this rank's rows */
  p7_channel channel;       /* takes its product to all ranks */
  p7_transfer sum;          /* adds the products up */
  p7_transfer prolongation; /* this rank's rows of P, with global columns */
} p7_replica;

typedef struct p7_level p7_level;
struct p7_level {
  p7_level *next;
  int depth;
  int rank_stride; /* only multiples of this rank may hold rows */
  bool relay;      /* only hands its vectors to the next level: the same, on fewer ranks */
  int copies;      /* the ranks that each hold the whole level; 0 if they share its rows */
  p7_nodes nodes;  /* the modes are kept only until the next level has its own */

  /* What a refresh keeps. */
  p7_transfer prolongation, restriction;
  bool two_sided;   /* the restriction is not the prolongator's transpose */
  bool boxed;       /* its aggregates are boxes */
  p7_pieces pieces; /* of the restriction, if it has very long rows */
  p7_replica replica;
  p7_product_shape shape; /* of the next level's matrix */
  double step;            /* of the coarse correction */

  /* What depends on the values. */
  p7_matrix coarse_matrix;
  p7_matrix *matrix;  /* that, or on the first level the system's */
  p7_node_level fine; /* only while a level with modes is being built */
  p7_spmv_plan a;
  p7_matrix wrapped; /* what that applies on a coarse level under --self-halos */
  p7_smoother smoother;
  p7_inverse direct;

  void *b, *x; /* not on the first level */
  void *spare;
  void *krylov[P7_WORK_VECTORS];     /* K-cycles */
  void *correction[P7_WORK_VECTORS]; /* optimal steps */
};

/* The levels hold base.scale times the system. Products are formed in double precision, and a
 * level is rounded to the cycle's only when the next one stands. */
typedef struct {
  p7_preconditioner base;
  p7_settings settings;
  p7_system *system;
  p7_character character;
  p7_level *first;
} p7_hierarchy;

/* Local, once the level is recorded in h->base. */
p7_smoother_settings p7_level_choose_smoother(const p7_hierarchy *h, const p7_level *level);
/* Collective. Suits the next level, just formed from boxes, to this level's step. */
void p7_level_stiffen_next(p7_context *ctx, const p7_hierarchy *h, p7_level *level);
/* Collective. Where a row of the next level, just formed, is uncoupled and its diagonal has
 * cancelled, gives it the restriction of this level's diagonal instead. */
void p7_level_anchor_next(p7_context *ctx, const p7_hierarchy *h, p7_level *level);

#endif
