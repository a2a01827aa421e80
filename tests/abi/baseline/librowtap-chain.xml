<abi-corpus version="2.1" soname="librowtap-chain.so.1">
 <elf-function-symbols>
  <elf-symbol name="rowtap_chain_append" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_chain_close" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_chain_compact" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_chain_driver" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_chain_expire" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_chain_list" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_chain_open" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_chain_read_offset" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_chain_stats" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_chain_sync" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_chain_target" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_chain_write_metrics" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
 </elf-function-symbols>
 <abi-instr address-size="64" path="api" language="LANG_C11">
  <array-type-def dimensions="1" type-id="9c313c2d" size-in-bits="192" id="c5bff621">
   <subrange length="3" type-id="f0981eeb" id="56f209d2" />
  </array-type-def>
  <class-decl name="rowtap_batch" is-struct="yes" visibility="default" is-declaration-only="yes" id="5d1fe447" />
  <class-decl name="rowtap_bound" size-in-bits="128" is-struct="yes" visibility="default" id="636126df">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="key" type-id="c78a58b7" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="after" type-id="c894953d" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="rowtap_bytes" size-in-bits="128" is-struct="yes" visibility="default" id="65f1e878">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="data" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="size" type-id="b59d7dce" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="rowtap_chain" size-in-bits="64" is-struct="yes" visibility="default" id="17975532">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="offset" type-id="bc3cab11" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="rowtap_chain_compaction" size-in-bits="320" is-struct="yes" visibility="default" id="42c45036">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="size" type-id="b59d7dce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="period" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="overwrite" type-id="c894953d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="192">
    <var-decl name="group_by" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="256">
    <var-decl name="group" type-id="80f4b756" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="rowtap_chain_partition" size-in-bits="640" is-struct="yes" visibility="default" id="d8f4cb33">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="table" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="period" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="is_snapshot" type-id="c894953d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="136">
    <var-decl name="is_overwritten" type-id="c894953d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="192">
    <var-decl name="group_by" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="256">
    <var-decl name="group" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="320">
    <var-decl name="first_position" type-id="9c313c2d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="384">
    <var-decl name="position" type-id="9c313c2d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="448">
    <var-decl name="commit" type-id="9c313c2d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="512">
    <var-decl name="rows" type-id="9c313c2d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="576">
    <var-decl name="bytes" type-id="9c313c2d" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="rowtap_chosen_table" size-in-bits="192" is-struct="yes" visibility="default" id="0f5025ac">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="space" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="local_name" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="schema" type-id="347368c0" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="rowtap_comparator" size-in-bits="256" is-struct="yes" visibility="default" id="46420fa5">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="size" type-id="b59d7dce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="name" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="order" type-id="e6134471" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="192">
    <var-decl name="context" type-id="eaa32e2f" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="rowtap_condition" size-in-bits="704" is-struct="yes" visibility="default" id="e5a31c92">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="kind" type-id="1d005376" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="columns" type-id="ee21e71c" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="column_count" type-id="b59d7dce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="192">
    <var-decl name="values" type-id="c78a58b7" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="256">
    <var-decl name="value_count" type-id="b59d7dce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="320">
    <var-decl name="from_count" type-id="b59d7dce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="384">
    <var-decl name="parts" type-id="6e8bee0b" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="448">
    <var-decl name="part_count" type-id="b59d7dce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="512">
    <var-decl name="other" type-id="6ffb2191" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="576">
    <var-decl name="other_columns" type-id="ee21e71c" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="640">
    <var-decl name="other_table" type-id="b59d7dce" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="rowtap_config" is-struct="yes" visibility="default" is-declaration-only="yes" id="88dc9403" />
  <class-decl name="rowtap_driver" size-in-bits="2880" is-struct="yes" visibility="default" id="8d3499f3">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="size" type-id="b59d7dce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="name" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="options" type-id="a43dff33" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="192">
    <var-decl name="context" type-id="eaa32e2f" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="256">
    <var-decl name="open" type-id="fb5ec5be" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="320">
    <var-decl name="interrupt" type-id="b7f9d8e6" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="384">
    <var-decl name="close" type-id="b7f9d8e6" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="448">
    <var-decl name="connect" type-id="24a58298" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="512">
    <var-decl name="disconnect" type-id="b7f9d8e6" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="576">
    <var-decl name="list_tables" type-id="10daeb22" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="640">
    <var-decl name="describe" type-id="dcfdcb70" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="704">
    <var-decl name="logs_old_rows" type-id="30e8b32e" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="768">
    <var-decl name="check" type-id="fe72a876" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="832">
    <var-decl name="drop" type-id="63292120" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="896">
    <var-decl name="estimate" type-id="58ff3e89" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="960">
    <var-decl name="find_key" type-id="9ff52467" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="1024">
    <var-decl name="locate" type-id="45fb4a18" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="1088">
    <var-decl name="read_start" type-id="2b909d5c" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="1152">
    <var-decl name="read_next" type-id="ffb82b89" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="1216">
    <var-decl name="read_end" type-id="cc5abb3b" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="1280">
    <var-decl name="watermark" type-id="a728e481" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="1344">
    <var-decl name="log_open" type-id="812fabf3" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="1408">
    <var-decl name="log_started_inside" type-id="ff6083b8" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="1472">
    <var-decl name="log_next" type-id="8064a111" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="1536">
    <var-decl name="log_position" type-id="f08def86" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="1600">
    <var-decl name="log_unpin" type-id="b7f9d8e6" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="1664">
    <var-decl name="log_mark" type-id="cc5abb3b" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="1728">
    <var-decl name="log_confirm" type-id="3f8e06f7" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="1792">
    <var-decl name="log_close" type-id="b7f9d8e6" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="1856">
    <var-decl name="measure_log" type-id="e17f439e" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="1920">
    <var-decl name="log_unfollow" type-id="76794904" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="1984">
    <var-decl name="log_follow" type-id="c88f0160" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="2048">
    <var-decl name="awaits_dropped_tables" type-id="c894953d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="2112">
    <var-decl name="order_plan" type-id="8932a9a5" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="2176">
    <var-decl name="log_trace" type-id="617c4e4c" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="2240">
    <var-decl name="restrict_reads" type-id="de046464" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="2304">
    <var-decl name="copy_order" type-id="7063f734" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="2368">
    <var-decl name="estimate_many" type-id="55c16f88" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="2432">
    <var-decl name="read_ahead" type-id="68bc7051" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="2496">
    <var-decl name="count_page_reads" type-id="f0bce5fc" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="2560">
    <var-decl name="inspect_log" type-id="4e97c3c8" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="2624">
    <var-decl name="lookup_start" type-id="a473634a" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="2688">
    <var-decl name="recognize" type-id="63292120" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="2752">
    <var-decl name="stop_statement" type-id="b7f9d8e6" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="2816">
    <var-decl name="point_of_label" type-id="09e7b24d" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="rowtap_earlier_table" size-in-bits="192" is-struct="yes" visibility="default" id="68c5309c">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="schema" type-id="6ffb2191" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="since" type-id="dae7e388" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="rowtap_error" size-in-bits="320" is-struct="yes" visibility="default" id="87b76ca5">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="status" type-id="40326cd8" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="message" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="remedy" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="192">
    <var-decl name="table" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="256">
    <var-decl name="position" type-id="80f4b756" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="rowtap_head" size-in-bits="1344" is-struct="yes" visibility="default" id="b36e116f">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="size" type-id="b59d7dce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="driver" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="identity" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="192">
    <var-decl name="key_order" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="256">
    <var-decl name="position" type-id="070d6461" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="512">
    <var-decl name="transaction" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="576">
    <var-decl name="ordinal" type-id="9c313c2d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="640">
    <var-decl name="begun" type-id="c894953d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="704">
    <var-decl name="pending_xids" type-id="a6798dcc" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="768">
    <var-decl name="pending_count" type-id="b59d7dce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="832">
    <var-decl name="generation" type-id="8f92235e" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="896">
    <var-decl name="selection" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="960">
    <var-decl name="read_until" type-id="dae7e388" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="1088">
    <var-decl name="copying" type-id="c894953d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="1152">
    <var-decl name="replay_end" type-id="bc3cab11" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="1216">
    <var-decl name="lists_all_tables" type-id="c894953d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="1280">
    <var-decl name="departed" type-id="80f4b756" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="rowtap_log_extent" size-in-bits="576" is-struct="yes" visibility="default" id="950b867a">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="end" type-id="dae7e388" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="lag_bytes" type-id="9c313c2d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="192">
    <var-decl name="retained_bytes" type-id="9c313c2d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="256">
    <var-decl name="replay" type-id="c46e0601" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="320">
    <var-decl name="replay_lag_ms" type-id="9da381c4" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="384">
    <var-decl name="replay_lag_bytes" type-id="9da381c4" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="448">
    <var-decl name="limit_bytes" type-id="9c313c2d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="512">
    <var-decl name="limit_ms" type-id="9da381c4" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="rowtap_log_status" size-in-bits="576" is-struct="yes" visibility="default" id="990b2ae8">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="size" type-id="b59d7dce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="end" type-id="dae7e388" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="192">
    <var-decl name="lag_bytes" type-id="9c313c2d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="256">
    <var-decl name="retained_bytes" type-id="9c313c2d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="320">
    <var-decl name="limit_bytes" type-id="9c313c2d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="384">
    <var-decl name="limit_ms" type-id="9da381c4" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="448">
    <var-decl name="aged_ms" type-id="9da381c4" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="512">
    <var-decl name="readers" type-id="95e97e5e" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="544">
    <var-decl name="is_overtaken" type-id="c894953d" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="rowtap_lookup_request" size-in-bits="256" is-struct="yes" visibility="default" id="4ad19d79">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="schema" type-id="6ffb2191" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="keys" type-id="c78a58b7" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="key_count" type-id="b59d7dce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="192">
    <var-decl name="unwanted" type-id="d8e6b335" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="rowtap_offset" is-struct="yes" visibility="default" is-declaration-only="yes" id="68e36b9e" />
  <class-decl name="rowtap_option" size-in-bits="576" is-struct="yes" visibility="default" id="b4d76ed0">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="size" type-id="b59d7dce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="key" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="kind" type-id="4286c3ce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="160">
    <var-decl name="role" type-id="a39a38b4" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="192">
    <var-decl name="default_value" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="256">
    <var-decl name="min" type-id="9da381c4" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="320">
    <var-decl name="max" type-id="9da381c4" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="384">
    <var-decl name="choices" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="448">
    <var-decl name="secret" type-id="c894953d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="512">
    <var-decl name="help" type-id="80f4b756" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="rowtap_order_request" size-in-bits="320" is-struct="yes" visibility="default" id="1d668d3d">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="schema" type-id="6ffb2191" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="comparator" type-id="829f3304" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="icu_locale" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="192">
    <var-decl name="icu_locale_with_strength" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="256">
    <var-decl name="icu_version" type-id="80f4b756" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="rowtap_point" size-in-bits="128" is-struct="yes" visibility="default" id="ef0b2bfd">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="epoch" type-id="8f92235e" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="32">
    <var-decl name="file" type-id="8f92235e" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="offset" type-id="9c313c2d" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="rowtap_position" size-in-bits="256" is-struct="yes" visibility="default" id="5e0f56c6">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="point" type-id="dae7e388" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="text" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="192">
    <var-decl name="state" type-id="80f4b756" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="rowtap_range" size-in-bits="256" is-struct="yes" visibility="default" id="6841084e">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="from" type-id="ed6ae1de" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="to" type-id="ed6ae1de" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="rowtap_read_request" size-in-bits="640" is-struct="yes" visibility="default" id="bbded657">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="schema" type-id="6ffb2191" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="range" type-id="7e6fc523" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="320">
    <var-decl name="max_rows" type-id="9c313c2d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="384">
    <var-decl name="floor" type-id="0c744561" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="448">
    <var-decl name="unwanted" type-id="cfe2266a" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="512">
    <var-decl name="sample_one_in" type-id="9c313c2d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="576">
    <var-decl name="stored" type-id="04bb16cc" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="rowtap_record" size-in-bits="1216" is-struct="yes" visibility="default" id="4151ce80">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="kind" type-id="7a2ee876" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="label" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="point" type-id="dae7e388" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="256">
    <var-decl name="xid" type-id="8f92235e" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="320">
    <var-decl name="commit_time_us" type-id="9da381c4" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="384">
    <var-decl name="ordinal" type-id="9c313c2d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="448">
    <var-decl name="table" type-id="b59d7dce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="512">
    <var-decl name="before" type-id="c78a58b7" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="576">
    <var-decl name="after" type-id="c78a58b7" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="640">
    <var-decl name="before_is_key" type-id="c894953d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="704">
    <var-decl name="schema" type-id="6ffb2191" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="768">
    <var-decl name="prefix" type-id="73e074dd" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="896">
    <var-decl name="content" type-id="73e074dd" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="1024">
    <var-decl name="reason" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="1088">
    <var-decl name="set_changes" type-id="eb5a0307" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="1152">
    <var-decl name="set_change_count" type-id="b59d7dce" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="rowtap_schema" is-struct="yes" visibility="default" is-declaration-only="yes" id="a3eb0502" />
  <class-decl name="rowtap_set_change" size-in-bits="1024" is-struct="yes" visibility="default" id="bb9b8000">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="where" type-id="996f0ab3" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="704">
    <var-decl name="columns" type-id="ee21e71c" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="768">
    <var-decl name="values" type-id="c78a58b7" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="832">
    <var-decl name="column_count" type-id="b59d7dce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="896">
    <var-decl name="reads_follow" type-id="c894953d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="960">
    <var-decl name="table" type-id="b59d7dce" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="rowtap_stored_scan" size-in-bits="512" is-struct="yes" visibility="default" id="9003a206">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="read_count" type-id="9c313c2d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="bounds" type-id="c20ddbcc" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="bound_count" type-id="b59d7dce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="192">
    <var-decl name="notes" type-id="c5bff621" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="384">
    <var-decl name="has_more" type-id="c894953d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="448">
    <var-decl name="place" type-id="b59d7dce" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="rowtap_target" size-in-bits="1152" is-struct="yes" visibility="default" id="55e30354">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="size" type-id="b59d7dce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="name" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="context" type-id="eaa32e2f" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="192">
    <var-decl name="commit_ms" type-id="95e97e5e" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="224">
    <var-decl name="splits_transactions" type-id="c894953d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="256">
    <var-decl name="open" type-id="b434abeb" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="320">
    <var-decl name="write" type-id="71a8e308" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="384">
    <var-decl name="commit" type-id="2ea06d57" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="448">
    <var-decl name="close" type-id="b7f9d8e6" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="512">
    <var-decl name="sync" type-id="71742d46" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="576">
    <var-decl name="idle" type-id="cc5abb3b" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="640">
    <var-decl name="finish" type-id="5768a227" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="704">
    <var-decl name="write_metrics" type-id="9b6d3e27" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="768">
    <var-decl name="ping" type-id="cc5abb3b" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="832">
    <var-decl name="list_table" type-id="4e7fbaaa" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="896">
    <var-decl name="compare_start" type-id="272e2087" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="960">
    <var-decl name="compare_rows" type-id="71a8e308" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="1024">
    <var-decl name="compare_finish" type-id="cc5abb3b" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="1088">
    <var-decl name="abandon" type-id="b7f9d8e6" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="rowtap_target_state" size-in-bits="256" is-struct="yes" visibility="default" id="95da0782">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="run_id" type-id="9c313c2d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="offset" type-id="bc3cab11" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="place" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="192">
    <var-decl name="lacks_schemas" type-id="c894953d" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="rowtap_value" size-in-bits="256" is-struct="yes" visibility="default" id="6bc7836e">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="type" type-id="6cb24406" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="32">
    <var-decl name="state" type-id="ccafb6bd" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="" type-id="ac5ab595" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="bytes" type-id="73e074dd" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="rowtap_watermark" size-in-bits="512" is-struct="yes" visibility="default" id="b1d92cc5">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="size" type-id="b59d7dce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="low" type-id="dae7e388" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="192">
    <var-decl name="high" type-id="dae7e388" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="320">
    <var-decl name="exact" type-id="c894953d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="352">
    <var-decl name="xmax" type-id="8f92235e" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="384">
    <var-decl name="running" type-id="a6798dcc" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="448">
    <var-decl name="running_count" type-id="b59d7dce" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="rowtap_writer_stats" size-in-bits="768" is-struct="yes" visibility="default" id="052f685e">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="size" type-id="b59d7dce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="commits" type-id="9c313c2d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="events" type-id="9c313c2d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="192">
    <var-decl name="records" type-id="9c313c2d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="256">
    <var-decl name="cells" type-id="9c313c2d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="320">
    <var-decl name="bytes" type-id="9c313c2d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="384">
    <var-decl name="files" type-id="9c313c2d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="448">
    <var-decl name="append_us" type-id="9c313c2d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="512">
    <var-decl name="sync_requests" type-id="9c313c2d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="576">
    <var-decl name="syncs" type-id="9c313c2d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="640">
    <var-decl name="sync_us" type-id="9c313c2d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="704">
    <var-decl name="longest_sync_us" type-id="9c313c2d" visibility="default" />
   </data-member>
  </class-decl>
  <enum-decl name="rowtap_collation_family" id="4097a146">
   <underlying-type type-id="9cac1fee" />
   <enumerator name="ROWTAP_COLLATION_OTHER" value="0" />
   <enumerator name="ROWTAP_COLLATION_ALPHABETICAL" value="1" />
   <enumerator name="ROWTAP_COLLATION_ASCII" value="2" />
   <enumerator name="ROWTAP_COLLATION_CODE_POINT" value="3" />
   <enumerator name="ROWTAP_COLLATION_BYTES" value="4" />
  </enum-decl>
  <enum-decl name="rowtap_condition_kind" id="9e912bba">
   <underlying-type type-id="9cac1fee" />
   <enumerator name="ROWTAP_CONDITION_LIST" value="1" />
   <enumerator name="ROWTAP_CONDITION_RANGE" value="2" />
   <enumerator name="ROWTAP_CONDITION_MEMBER" value="3" />
   <enumerator name="ROWTAP_CONDITION_ALL" value="4" />
   <enumerator name="ROWTAP_CONDITION_ANY" value="5" />
   <enumerator name="ROWTAP_CONDITION_NONE" value="6" />
  </enum-decl>
  <enum-decl name="rowtap_kinship" id="d3f75bf2">
   <underlying-type type-id="9cac1fee" />
   <enumerator name="ROWTAP_KINSHIP_PROVED" value="0" />
   <enumerator name="ROWTAP_KINSHIP_HEIR" value="1" />
   <enumerator name="ROWTAP_KINSHIP_LOST" value="2" />
  </enum-decl>
  <enum-decl name="rowtap_option_kind" id="4006bb6a">
   <underlying-type type-id="9cac1fee" />
   <enumerator name="ROWTAP_OPTION_TEXT" value="0" />
   <enumerator name="ROWTAP_OPTION_NUMBER" value="1" />
   <enumerator name="ROWTAP_OPTION_BYTES" value="2" />
   <enumerator name="ROWTAP_OPTION_BOOLEAN" value="3" />
   <enumerator name="ROWTAP_OPTION_CHOICE" value="4" />
   <enumerator name="ROWTAP_OPTION_CHOICES" value="5" />
  </enum-decl>
  <enum-decl name="rowtap_option_role" id="aa7f0e28">
   <underlying-type type-id="9cac1fee" />
   <enumerator name="ROWTAP_ROLE_FIXED" value="0" />
   <enumerator name="ROWTAP_ROLE_PACE" value="1" />
   <enumerator name="ROWTAP_ROLE_TABLES" value="2" />
   <enumerator name="ROWTAP_ROLE_RULES" value="3" />
  </enum-decl>
  <enum-decl name="rowtap_record_kind" id="50c9093a">
   <underlying-type type-id="9cac1fee" />
   <enumerator name="ROWTAP_RECORD_BEGIN" value="1" />
   <enumerator name="ROWTAP_RECORD_COMMIT" value="2" />
   <enumerator name="ROWTAP_RECORD_INSERT" value="3" />
   <enumerator name="ROWTAP_RECORD_UPDATE" value="4" />
   <enumerator name="ROWTAP_RECORD_DELETE" value="5" />
   <enumerator name="ROWTAP_RECORD_TRUNCATE" value="6" />
   <enumerator name="ROWTAP_RECORD_MESSAGE" value="7" />
   <enumerator name="ROWTAP_RECORD_SCHEMA" value="8" />
   <enumerator name="ROWTAP_RECORD_MARK" value="9" />
   <enumerator name="ROWTAP_RECORD_UNTIL" value="10" />
   <enumerator name="ROWTAP_RECORD_STALE" value="11" />
   <enumerator name="ROWTAP_RECORD_DROP" value="12" />
   <enumerator name="ROWTAP_RECORD_SET_CHANGES" value="13" />
   <enumerator name="ROWTAP_RECORD_RENAME" value="14" />
  </enum-decl>
  <enum-decl name="rowtap_replay" id="4f64e19d">
   <underlying-type type-id="9cac1fee" />
   <enumerator name="ROWTAP_REPLAY_NONE" value="0" />
   <enumerator name="ROWTAP_REPLAY_RUNNING" value="1" />
   <enumerator name="ROWTAP_REPLAY_PAUSED" value="2" />
   <enumerator name="ROWTAP_REPLAY_STUCK" value="3" />
  </enum-decl>
  <enum-decl name="rowtap_severity" id="2a4c150d">
   <underlying-type type-id="9cac1fee" />
   <enumerator name="ROWTAP_SEVERITY_DEBUG" value="0" />
   <enumerator name="ROWTAP_SEVERITY_INFO" value="1" />
   <enumerator name="ROWTAP_SEVERITY_WARNING" value="2" />
   <enumerator name="ROWTAP_SEVERITY_ERROR" value="3" />
  </enum-decl>
  <enum-decl name="rowtap_status" id="bc70b64c">
   <underlying-type type-id="9cac1fee" />
   <enumerator name="ROWTAP_OK" value="0" />
   <enumerator name="ROWTAP_TIMEOUT" value="1" />
   <enumerator name="ROWTAP_END" value="2" />
   <enumerator name="ROWTAP_NO_MEMORY" value="10" />
   <enumerator name="ROWTAP_BAD_USAGE" value="11" />
   <enumerator name="ROWTAP_BAD_SETUP" value="12" />
   <enumerator name="ROWTAP_BAD_OFFSET" value="13" />
   <enumerator name="ROWTAP_HISTORY_LOST" value="14" />
   <enumerator name="ROWTAP_DISCONNECTED" value="15" />
   <enumerator name="ROWTAP_TABLE_CHANGED" value="16" />
   <enumerator name="ROWTAP_COPY_AGAIN" value="17" />
   <enumerator name="ROWTAP_BAD_DATA" value="18" />
   <enumerator name="ROWTAP_SYSTEM_FAILED" value="19" />
   <enumerator name="ROWTAP_CANCELLED" value="20" />
  </enum-decl>
  <enum-decl name="rowtap_target_access" id="4b4acf6e">
   <underlying-type type-id="9cac1fee" />
   <enumerator name="ROWTAP_TARGET_WRITE" value="1" />
   <enumerator name="ROWTAP_TARGET_RECONNECT" value="2" />
   <enumerator name="ROWTAP_TARGET_READ" value="3" />
   <enumerator name="ROWTAP_TARGET_HOLD" value="4" />
  </enum-decl>
  <enum-decl name="rowtap_type" id="cc586cf2">
   <underlying-type type-id="9cac1fee" />
   <enumerator name="ROWTAP_TYPE_BOOLEAN" value="1" />
   <enumerator name="ROWTAP_TYPE_INT16" value="2" />
   <enumerator name="ROWTAP_TYPE_INT32" value="3" />
   <enumerator name="ROWTAP_TYPE_INT64" value="4" />
   <enumerator name="ROWTAP_TYPE_UINT64" value="5" />
   <enumerator name="ROWTAP_TYPE_FLOAT32" value="6" />
   <enumerator name="ROWTAP_TYPE_FLOAT64" value="7" />
   <enumerator name="ROWTAP_TYPE_DECIMAL" value="8" />
   <enumerator name="ROWTAP_TYPE_DATE" value="9" />
   <enumerator name="ROWTAP_TYPE_TIME" value="10" />
   <enumerator name="ROWTAP_TYPE_TIMESTAMP" value="11" />
   <enumerator name="ROWTAP_TYPE_TIMESTAMP_UTC" value="12" />
   <enumerator name="ROWTAP_TYPE_BYTES" value="13" />
   <enumerator name="ROWTAP_TYPE_TEXT" value="14" />
  </enum-decl>
  <enum-decl name="rowtap_value_state" id="15cedf41">
   <underlying-type type-id="9cac1fee" />
   <enumerator name="ROWTAP_VALUE_PRESENT" value="0" />
   <enumerator name="ROWTAP_VALUE_NULL" value="1" />
   <enumerator name="ROWTAP_VALUE_UNCHANGED" value="2" />
   <enumerator name="ROWTAP_VALUE_NOT_SENT" value="3" />
   <enumerator name="ROWTAP_VALUE_SPELLED" value="4" />
  </enum-decl>
  <function-decl name="rowtap_chain_append" mangled-name="rowtap_chain_append" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_chain_append">
   <parameter type-id="1a7028f0" />
   <parameter type-id="a5b7f308" />
   <parameter type-id="80f4b756" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-decl>
  <function-decl name="rowtap_chain_close" mangled-name="rowtap_chain_close" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_chain_close">
   <parameter type-id="1a7028f0" />
   <return type-id="48b5725f" />
  </function-decl>
  <function-decl name="rowtap_chain_compact" mangled-name="rowtap_chain_compact" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_chain_compact">
   <parameter type-id="b084763e" />
   <parameter type-id="ea13a529" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-decl>
  <function-decl name="rowtap_chain_driver" mangled-name="rowtap_chain_driver" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_chain_driver">
   <return type-id="b8773e16" />
  </function-decl>
  <function-decl name="rowtap_chain_expire" mangled-name="rowtap_chain_expire" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_chain_expire">
   <parameter type-id="b084763e" />
   <parameter type-id="80f4b756" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-decl>
  <function-decl name="rowtap_chain_list" mangled-name="rowtap_chain_list" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_chain_list">
   <parameter type-id="b084763e" />
   <parameter type-id="8faf55df" />
   <parameter type-id="eaa32e2f" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-decl>
  <function-decl name="rowtap_chain_open" mangled-name="rowtap_chain_open" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_chain_open">
   <parameter type-id="80f4b756" />
   <parameter type-id="b084763e" />
   <parameter type-id="78904f2e" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-decl>
  <function-decl name="rowtap_chain_read_offset" mangled-name="rowtap_chain_read_offset" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_chain_read_offset">
   <parameter type-id="80f4b756" />
   <parameter type-id="a2a88e7a" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-decl>
  <function-decl name="rowtap_chain_stats" mangled-name="rowtap_chain_stats" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_chain_stats">
   <parameter type-id="1a7028f0" />
   <parameter type-id="ac08dac4" />
   <return type-id="48b5725f" />
  </function-decl>
  <function-decl name="rowtap_chain_sync" mangled-name="rowtap_chain_sync" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_chain_sync">
   <parameter type-id="1a7028f0" />
   <parameter type-id="a2a88e7a" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-decl>
  <function-decl name="rowtap_chain_target" mangled-name="rowtap_chain_target" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_chain_target">
   <return type-id="6943f107" />
  </function-decl>
  <function-decl name="rowtap_chain_write_metrics" mangled-name="rowtap_chain_write_metrics" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_chain_write_metrics">
   <parameter type-id="1a7028f0" />
   <parameter type-id="80f4b756" />
   <parameter type-id="1606c04c" />
   <parameter type-id="eaa32e2f" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-decl>
  <function-type size-in-bits="64" id="01c91815">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="73e074dd" />
   <parameter type-id="73e074dd" />
   <return type-id="95e97e5e" />
  </function-type>
  <function-type size-in-bits="64" id="05a078e5">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="bbc97f27" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-type>
  <function-type size-in-bits="64" id="08275308">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="3d8db06c" />
   <parameter type-id="eaa32e2f" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-type>
  <function-type size-in-bits="64" id="08aa4456">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="dae5fa2e" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-type>
  <function-type size-in-bits="64" id="0bb256bf">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="dae5fa2e" />
   <parameter type-id="6ce39a2a" />
   <parameter type-id="b59d7dce" />
   <parameter type-id="63e171df" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-type>
  <function-type size-in-bits="64" id="0d9cf489">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="1322a872" />
   <parameter type-id="7bae285e" />
   <parameter type-id="b75c8019" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-type>
  <function-type size-in-bits="64" id="1015d46d">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="95e97e5e" />
   <parameter type-id="cfe687d6" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-type>
  <function-type size-in-bits="64" id="1a604d28">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="7ecaef88" />
   <parameter type-id="af92d415" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-type>
  <function-type size-in-bits="64" id="1f0a188d">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="80f4b756" />
   <parameter type-id="80f4b756" />
   <parameter type-id="c894953d" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-type>
  <function-type size-in-bits="64" id="210846ed">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="af92d415" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-type>
  <function-type size-in-bits="64" id="23b0908e">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="0c744561" />
   <parameter type-id="1d43227e" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-type>
  <function-type size-in-bits="64" id="245dd7ab">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="bc3cab11" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-type>
  <function-type size-in-bits="64" id="2d3b8caf">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="09a5b5e3" />
   <parameter type-id="04a9d67a" />
   <parameter type-id="63e171df" />
   <parameter type-id="d3cca6b0" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-type>
  <function-type size-in-bits="64" id="2ef603e1">
   <parameter type-id="80f4b756" />
   <parameter type-id="a13dd1dd" />
   <return type-id="48b5725f" />
  </function-type>
  <function-type size-in-bits="64" id="3536dc4b">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="6ffb2191" />
   <parameter type-id="a87a829b" />
   <parameter type-id="9c313c2d" />
   <parameter type-id="c894953d" />
   <parameter type-id="bbc97f27" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-type>
  <function-type size-in-bits="64" id="374b94c0">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="b59d7dce" />
   <parameter type-id="7d3cd834" />
   <parameter type-id="7d3cd834" />
   <return type-id="c894953d" />
  </function-type>
  <function-type size-in-bits="64" id="37bedd86">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="5d6479ae" />
   <return type-id="80f4b756" />
  </function-type>
  <function-type size-in-bits="64" id="399a7dfe">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="63e171df" />
   <parameter type-id="7d3cd834" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-type>
  <function-type size-in-bits="64" id="3e6b0a5c">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="0c744561" />
   <parameter type-id="a773ad08" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-type>
  <function-type size-in-bits="64" id="44e13a82">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="6e8bee0c" />
   <return type-id="48b5725f" />
  </function-type>
  <function-type size-in-bits="64" id="4767522f">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-type>
  <function-type size-in-bits="64" id="48a77a63">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="80f4b756" />
   <parameter type-id="1606c04c" />
   <parameter type-id="eaa32e2f" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-type>
  <function-type size-in-bits="64" id="49eb7afc">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="a2a88e7a" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-type>
  <function-type size-in-bits="64" id="4b3e930e">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="b59d7dce" />
   <parameter type-id="7bae285e" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-type>
  <function-type size-in-bits="64" id="609191f2">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="b59d7dce" />
   <return type-id="48b5725f" />
  </function-type>
  <function-type size-in-bits="64" id="66dc0b46">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="80f4b756" />
   <parameter type-id="80f4b756" />
   <parameter type-id="7bae285e" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-type>
  <function-type size-in-bits="64" id="6790e3b5">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="53784ca1" />
   <parameter type-id="ba460cee" />
   <return type-id="48b5725f" />
  </function-type>
  <function-type size-in-bits="64" id="6ace06fc">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="ec0dcfbc" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-type>
  <function-type size-in-bits="64" id="7896c89c">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="b084763e" />
   <parameter type-id="63e171df" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-type>
  <function-type size-in-bits="64" id="78e76f73">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="c894953d" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-type>
  <function-type size-in-bits="64" id="7bcc1d22">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="a96745b2" />
   <parameter type-id="af92d415" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-type>
  <function-type size-in-bits="64" id="809c4e75">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="6ffb2191" />
   <parameter type-id="5d6479ae" />
   <parameter type-id="5d6479ae" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-type>
  <function-type size-in-bits="64" id="878c7a04">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="75d588af" />
   <parameter type-id="b59d7dce" />
   <parameter type-id="00f7c262" />
   <parameter type-id="eaa32e2f" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-type>
  <function-type size-in-bits="64" id="8ecedad2">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="1a004428" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-type>
  <function-type size-in-bits="64" id="9063f14c">
   <parameter type-id="6ffb2191" />
   <return type-id="c894953d" />
  </function-type>
  <function-type size-in-bits="64" id="9d5cc093">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="0c744561" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-type>
  <function-type size-in-bits="64" id="a2adc91c">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="b59d7dce" />
   <parameter type-id="80f4b756" />
   <parameter type-id="80f4b756" />
   <parameter type-id="13956559" />
   <parameter type-id="379ed896" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-type>
  <function-type size-in-bits="64" id="b2a56b36">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="d5681a0c" />
   <parameter type-id="b59d7dce" />
   <parameter type-id="5d6479ae" />
   <parameter type-id="5d6479ae" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-type>
  <function-type size-in-bits="64" id="c5c76c9c">
   <parameter type-id="eaa32e2f" />
   <return type-id="48b5725f" />
  </function-type>
  <function-type size-in-bits="64" id="cd4f4ff6">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="6ffb2191" />
   <parameter type-id="c20ddbcc" />
   <parameter type-id="b59d7dce" />
   <parameter type-id="c78a58b7" />
   <parameter type-id="b59d7dce" />
   <parameter type-id="78c01427" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-type>
  <function-type size-in-bits="64" id="d8a2bfea">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="0d162dbd" />
   <parameter type-id="b59d7dce" />
   <parameter type-id="4e892818" />
   <parameter type-id="eaa32e2f" />
   <parameter type-id="a13dd1dd" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-type>
  <function-type size-in-bits="64" id="e0547743">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="80f4b756" />
   <parameter type-id="6ffb2191" />
   <parameter type-id="1606c04c" />
   <parameter type-id="eaa32e2f" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-type>
  <function-type size-in-bits="64" id="ebe5bd4a">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="6ffb2191" />
   <parameter type-id="9c313c2d" />
   <parameter type-id="5d6479ae" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-type>
  <function-type size-in-bits="64" id="efaf5cd5">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="1f4c8c35" />
   <parameter type-id="b59d7dce" />
   <parameter type-id="b59d7dce" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-type>
  <function-type size-in-bits="64" id="f805f95d">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="73e074dd" />
   <return type-id="c894953d" />
  </function-type>
  <function-type size-in-bits="64" id="fe9dd0aa">
   <parameter type-id="6ffb2191" />
   <return type-id="f0981eec" />
  </function-type>
  <function-type size-in-bits="64" id="ff2d1b4e">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="a5b7f308" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-type>
  <pointer-type-def type-id="54afd703" size-in-bits="64" id="00f7c262" />
  <pointer-type-def type-id="6626e877" size-in-bits="64" id="04bb16cc" />
  <pointer-type-def type-id="a577a220" size-in-bits="64" id="057fee45" />
  <pointer-type-def type-id="cb524c10" size-in-bits="64" id="09a5b5e3" />
  <pointer-type-def type-id="2ef603e1" size-in-bits="64" id="09e7b24d" />
  <pointer-type-def type-id="c8efc591" size-in-bits="64" id="0c744561" />
  <pointer-type-def type-id="d0bfe545" size-in-bits="64" id="0d162dbd" />
  <pointer-type-def type-id="08275308" size-in-bits="64" id="10daeb22" />
  <pointer-type-def type-id="0a32452c" size-in-bits="64" id="1322a872" />
  <pointer-type-def type-id="b99c00c9" size-in-bits="64" id="13956559" />
  <pointer-type-def type-id="f4d862bd" size-in-bits="64" id="1606c04c" />
  <pointer-type-def type-id="057fee45" size-in-bits="64" id="176458bd" />
  <pointer-type-def type-id="a0a3e412" size-in-bits="64" id="1a004428" />
  <pointer-type-def type-id="769fe3c3" size-in-bits="64" id="1a7028f0" />
  <pointer-type-def type-id="fc8224bb" size-in-bits="64" id="1d43227e" />
  <pointer-type-def type-id="b1e2f83d" size-in-bits="64" id="1f4c8c35" />
  <pointer-type-def type-id="399a7dfe" size-in-bits="64" id="24a58298" />
  <pointer-type-def type-id="e0547743" size-in-bits="64" id="272e2087" />
  <pointer-type-def type-id="7bcc1d22" size-in-bits="64" id="2b909d5c" />
  <pointer-type-def type-id="245dd7ab" size-in-bits="64" id="2ea06d57" />
  <pointer-type-def type-id="9063f14c" size-in-bits="64" id="30e8b32e" />
  <pointer-type-def type-id="973c9af1" size-in-bits="64" id="347368c0" />
  <pointer-type-def type-id="cd32649f" size-in-bits="64" id="3d8db06c" />
  <pointer-type-def type-id="9d5cc093" size-in-bits="64" id="3f8e06f7" />
  <pointer-type-def type-id="cd4f4ff6" size-in-bits="64" id="45fb4a18" />
  <pointer-type-def type-id="374b94c0" size-in-bits="64" id="4e7fbaaa" />
  <pointer-type-def type-id="5ac98359" size-in-bits="64" id="4e892818" />
  <pointer-type-def type-id="23b0908e" size-in-bits="64" id="4e97c3c8" />
  <pointer-type-def type-id="b2a56b36" size-in-bits="64" id="55c16f88" />
  <pointer-type-def type-id="0d736991" size-in-bits="64" id="563eabf4" />
  <pointer-type-def type-id="78e76f73" size-in-bits="64" id="5768a227" />
  <pointer-type-def type-id="809c4e75" size-in-bits="64" id="58ff3e89" />
  <pointer-type-def type-id="9c313c2d" size-in-bits="64" id="5d6479ae" />
  <pointer-type-def type-id="d8a2bfea" size-in-bits="64" id="617c4e4c" />
  <pointer-type-def type-id="08aa4456" size-in-bits="64" id="63292120" />
  <pointer-type-def type-id="eaa32e2f" size-in-bits="64" id="63e171df" />
  <pointer-type-def type-id="efaf5cd5" size-in-bits="64" id="68bc7051" />
  <pointer-type-def type-id="1b6ccb17" size-in-bits="64" id="6943f107" />
  <pointer-type-def type-id="9c47e02f" size-in-bits="64" id="6ce39a2a" />
  <pointer-type-def type-id="6fa80c83" size-in-bits="64" id="6e8bee0b" />
  <pointer-type-def type-id="6fa80c84" size-in-bits="64" id="6e8bee0c" />
  <pointer-type-def type-id="fb53d6e1" size-in-bits="64" id="6ffb2191" />
  <pointer-type-def type-id="fe9dd0aa" size-in-bits="64" id="7063f734" />
  <pointer-type-def type-id="49eb7afc" size-in-bits="64" id="71742d46" />
  <pointer-type-def type-id="ff2d1b4e" size-in-bits="64" id="71a8e308" />
  <pointer-type-def type-id="963c3ddf" size-in-bits="64" id="75d588af" />
  <pointer-type-def type-id="609191f2" size-in-bits="64" id="76794904" />
  <pointer-type-def type-id="1a7028f0" size-in-bits="64" id="78904f2e" />
  <pointer-type-def type-id="b59d7dce" size-in-bits="64" id="78c01427" />
  <pointer-type-def type-id="347368c0" size-in-bits="64" id="7bae285e" />
  <pointer-type-def type-id="80f4b756" size-in-bits="64" id="7d3cd834" />
  <pointer-type-def type-id="cb5f2772" size-in-bits="64" id="7ecaef88" />
  <pointer-type-def type-id="1015d46d" size-in-bits="64" id="8064a111" />
  <pointer-type-def type-id="9b45d938" size-in-bits="64" id="80f4b756" />
  <pointer-type-def type-id="0bb256bf" size-in-bits="64" id="812fabf3" />
  <pointer-type-def type-id="4a60f346" size-in-bits="64" id="829f3304" />
  <pointer-type-def type-id="0d9cf489" size-in-bits="64" id="8932a9a5" />
  <pointer-type-def type-id="d55ec2ae" size-in-bits="64" id="8faf55df" />
  <pointer-type-def type-id="48a77a63" size-in-bits="64" id="9b6d3e27" />
  <pointer-type-def type-id="3536dc4b" size-in-bits="64" id="9ff52467" />
  <pointer-type-def type-id="dae7e388" size-in-bits="64" id="a13dd1dd" />
  <pointer-type-def type-id="563eabf4" size-in-bits="64" id="a2a88e7a" />
  <pointer-type-def type-id="fb670fcb" size-in-bits="64" id="a43dff33" />
  <pointer-type-def type-id="1a604d28" size-in-bits="64" id="a473634a" />
  <pointer-type-def type-id="f3ce45f2" size-in-bits="64" id="a5b7f308" />
  <pointer-type-def type-id="b9930aae" size-in-bits="64" id="a6798dcc" />
  <pointer-type-def type-id="210846ed" size-in-bits="64" id="a728e481" />
  <pointer-type-def type-id="ccbeeda5" size-in-bits="64" id="a773ad08" />
  <pointer-type-def type-id="3a523ff3" size-in-bits="64" id="a87a829b" />
  <pointer-type-def type-id="52827aec" size-in-bits="64" id="a96745b2" />
  <pointer-type-def type-id="80ef2881" size-in-bits="64" id="ac08dac4" />
  <pointer-type-def type-id="60d1dac4" size-in-bits="64" id="af92d415" />
  <pointer-type-def type-id="f3640fa0" size-in-bits="64" id="b084763e" />
  <pointer-type-def type-id="2d3b8caf" size-in-bits="64" id="b434abeb" />
  <pointer-type-def type-id="24a708fa" size-in-bits="64" id="b75c8019" />
  <pointer-type-def type-id="c5c76c9c" size-in-bits="64" id="b7f9d8e6" />
  <pointer-type-def type-id="c0186f78" size-in-bits="64" id="b8773e16" />
  <pointer-type-def type-id="8ae10c30" size-in-bits="64" id="ba460cee" />
  <pointer-type-def type-id="c78a58b7" size-in-bits="64" id="bbc97f27" />
  <pointer-type-def type-id="d9881761" size-in-bits="64" id="bc3cab11" />
  <pointer-type-def type-id="591644ae" size-in-bits="64" id="c20ddbcc" />
  <pointer-type-def type-id="82d852e7" size-in-bits="64" id="c78a58b7" />
  <pointer-type-def type-id="4b3e930e" size-in-bits="64" id="c88f0160" />
  <pointer-type-def type-id="4767522f" size-in-bits="64" id="cc5abb3b" />
  <pointer-type-def type-id="4ab96a04" size-in-bits="64" id="cfe2266a" />
  <pointer-type-def type-id="5311d1b3" size-in-bits="64" id="cfe687d6" />
  <pointer-type-def type-id="51cd326d" size-in-bits="64" id="d3cca6b0" />
  <pointer-type-def type-id="3842f56e" size-in-bits="64" id="d5681a0c" />
  <pointer-type-def type-id="c894953d" size-in-bits="64" id="d8e6b335" />
  <pointer-type-def type-id="99bab1f0" size-in-bits="64" id="dae5fa2e" />
  <pointer-type-def type-id="66dc0b46" size-in-bits="64" id="dcfdcb70" />
  <pointer-type-def type-id="44e13a82" size-in-bits="64" id="de046464" />
  <pointer-type-def type-id="3e6b0a5c" size-in-bits="64" id="e17f439e" />
  <pointer-type-def type-id="01c91815" size-in-bits="64" id="e6134471" />
  <pointer-type-def type-id="13bfe3f9" size-in-bits="64" id="ea13a529" />
  <pointer-type-def type-id="48b5725f" size-in-bits="64" id="eaa32e2f" />
  <pointer-type-def type-id="b391b117" size-in-bits="64" id="eb5a0307" />
  <pointer-type-def type-id="070d6461" size-in-bits="64" id="ec0dcfbc" />
  <pointer-type-def type-id="d0fa5dde" size-in-bits="64" id="ee21e71c" />
  <pointer-type-def type-id="6ace06fc" size-in-bits="64" id="f08def86" />
  <pointer-type-def type-id="ebe5bd4a" size-in-bits="64" id="f0bce5fc" />
  <pointer-type-def type-id="7896c89c" size-in-bits="64" id="fb5ec5be" />
  <pointer-type-def type-id="878c7a04" size-in-bits="64" id="fe72a876" />
  <pointer-type-def type-id="37bedd86" size-in-bits="64" id="ff6083b8" />
  <pointer-type-def type-id="05a078e5" size-in-bits="64" id="ffb82b89" />
  <qualified-type-def type-id="476f4f7c" const="yes" id="0a32452c" />
  <qualified-type-def type-id="74462089" const="yes" id="13bfe3f9" />
  <qualified-type-def type-id="d2503ba7" const="yes" id="1b6ccb17" />
  <qualified-type-def type-id="6ffb2191" const="yes" id="3842f56e" />
  <qualified-type-def type-id="7e6fc523" const="yes" id="3a523ff3" />
  <qualified-type-def type-id="caf877b6" const="yes" id="4a60f346" />
  <qualified-type-def type-id="c894953d" const="yes" id="4ab96a04" />
  <qualified-type-def type-id="8d9f893c" const="yes" id="52827aec" />
  <qualified-type-def type-id="ed6ae1de" const="yes" id="591644ae" />
  <qualified-type-def type-id="e5a31c92" const="yes" id="6fa80c83" />
  <qualified-type-def type-id="996f0ab3" const="yes" id="6fa80c84" />
  <qualified-type-def type-id="6d590c77" const="yes" id="82d852e7" />
  <qualified-type-def type-id="a577a220" const="yes" id="8ae10c30" />
  <qualified-type-def type-id="9c47e02f" const="yes" id="963c3ddf" />
  <qualified-type-def type-id="4259d220" const="yes" id="99bab1f0" />
  <qualified-type-def type-id="a84c031d" const="yes" id="9b45d938" />
  <qualified-type-def type-id="6b732f42" const="yes" id="a0a3e412" />
  <qualified-type-def type-id="a96745b2" const="yes" id="b1e2f83d" />
  <qualified-type-def type-id="dd223de7" const="yes" id="b391b117" />
  <qualified-type-def type-id="8f92235e" const="yes" id="b9930aae" />
  <qualified-type-def type-id="80f4b756" const="yes" id="b99c00c9" />
  <qualified-type-def type-id="99bf3348" const="yes" id="c0186f78" />
  <qualified-type-def type-id="070d6461" const="yes" id="c8efc591" />
  <qualified-type-def type-id="26846ba2" const="yes" id="cb5f2772" />
  <qualified-type-def type-id="296c8fd5" const="yes" id="d0bfe545" />
  <qualified-type-def type-id="b59d7dce" const="yes" id="d0fa5dde" />
  <qualified-type-def type-id="0d736991" const="yes" id="d9881761" />
  <qualified-type-def type-id="cb524c10" const="yes" id="f3640fa0" />
  <qualified-type-def type-id="c783e422" const="yes" id="f3ce45f2" />
  <qualified-type-def type-id="973c9af1" const="yes" id="fb53d6e1" />
  <qualified-type-def type-id="12558f3b" const="yes" id="fb670fcb" />
  <type-decl name="bool" size-in-bits="8" id="c894953d" />
  <type-decl name="char" size-in-bits="8" id="a84c031d" />
  <type-decl name="double" size-in-bits="64" id="a0eb0f08" />
  <type-decl name="int" size-in-bits="32" id="95e97e5e" />
  <type-decl name="long int" size-in-bits="64" id="95e97e5f" />
  <type-decl name="unnamed-enum-underlying-type-32" is-anonymous="yes" size-in-bits="32" alignment-in-bits="32" id="9cac1fee" />
  <type-decl name="unsigned int" size-in-bits="32" id="f0981eec" />
  <type-decl name="unsigned long int" size-in-bits="64" id="f0981eeb" />
  <type-decl name="void" id="48b5725f" />
  <typedef-decl name="__int64_t" type-id="95e97e5f" id="0c9942d2" />
  <typedef-decl name="__uint32_t" type-id="f0981eec" id="62f1140c" />
  <typedef-decl name="__uint64_t" type-id="f0981eeb" id="8910171f" />
  <typedef-decl name="int64_t" type-id="0c9942d2" id="9da381c4" />
  <typedef-decl name="rowtap_batch" type-id="5d1fe447" id="c783e422" />
  <typedef-decl name="rowtap_bound" type-id="636126df" id="ed6ae1de" />
  <typedef-decl name="rowtap_bytes" type-id="65f1e878" id="73e074dd" />
  <typedef-decl name="rowtap_chain" type-id="17975532" id="769fe3c3" />
  <typedef-decl name="rowtap_chain_compaction" type-id="42c45036" id="74462089" />
  <typedef-decl name="rowtap_chain_partition" type-id="d8f4cb33" id="6b732f42" />
  <typedef-decl name="rowtap_chain_visitor" type-id="8ecedad2" id="d55ec2ae" />
  <typedef-decl name="rowtap_chosen_table" type-id="0f5025ac" id="9c47e02f" />
  <typedef-decl name="rowtap_collation_family" type-id="4097a146" id="24a708fa" />
  <typedef-decl name="rowtap_comparator" type-id="46420fa5" id="caf877b6" />
  <typedef-decl name="rowtap_condition" type-id="e5a31c92" id="996f0ab3" />
  <typedef-decl name="rowtap_condition_kind" type-id="9e912bba" id="1d005376" />
  <typedef-decl name="rowtap_config" type-id="88dc9403" id="cb524c10" />
  <typedef-decl name="rowtap_driver" type-id="8d3499f3" id="99bf3348" />
  <typedef-decl name="rowtap_earlier_table" type-id="68c5309c" id="296c8fd5" />
  <typedef-decl name="rowtap_error" type-id="87b76ca5" id="a577a220" />
  <typedef-decl name="rowtap_head" type-id="b36e116f" id="4259d220" />
  <typedef-decl name="rowtap_kinship" type-id="d3f75bf2" id="379ed896" />
  <typedef-decl name="rowtap_log_extent" type-id="950b867a" id="ccbeeda5" />
  <typedef-decl name="rowtap_log_status" type-id="990b2ae8" id="fc8224bb" />
  <typedef-decl name="rowtap_lookup_request" type-id="4ad19d79" id="26846ba2" />
  <typedef-decl name="rowtap_offset" type-id="68e36b9e" id="0d736991" />
  <typedef-decl name="rowtap_option" type-id="b4d76ed0" id="12558f3b" />
  <typedef-decl name="rowtap_option_kind" type-id="4006bb6a" id="4286c3ce" />
  <typedef-decl name="rowtap_option_role" type-id="aa7f0e28" id="a39a38b4" />
  <typedef-decl name="rowtap_order_request" type-id="1d668d3d" id="476f4f7c" />
  <typedef-decl name="rowtap_point" type-id="ef0b2bfd" id="dae7e388" />
  <typedef-decl name="rowtap_position" type-id="5e0f56c6" id="070d6461" />
  <typedef-decl name="rowtap_range" type-id="6841084e" id="7e6fc523" />
  <typedef-decl name="rowtap_read_request" type-id="bbded657" id="8d9f893c" />
  <typedef-decl name="rowtap_record" type-id="4151ce80" id="5311d1b3" />
  <typedef-decl name="rowtap_record_kind" type-id="50c9093a" id="7a2ee876" />
  <typedef-decl name="rowtap_rename_visitor" type-id="a2adc91c" id="5ac98359" />
  <typedef-decl name="rowtap_replay" type-id="4f64e19d" id="c46e0601" />
  <typedef-decl name="rowtap_reporter" type-id="6790e3b5" id="54afd703" />
  <typedef-decl name="rowtap_schema" type-id="a3eb0502" id="973c9af1" />
  <typedef-decl name="rowtap_set_change" type-id="bb9b8000" id="dd223de7" />
  <typedef-decl name="rowtap_severity" type-id="2a4c150d" id="53784ca1" />
  <typedef-decl name="rowtap_sink" type-id="f805f95d" id="f4d862bd" />
  <typedef-decl name="rowtap_status" type-id="bc70b64c" id="40326cd8" />
  <typedef-decl name="rowtap_stored_scan" type-id="9003a206" id="6626e877" />
  <typedef-decl name="rowtap_table_visitor" type-id="1f0a188d" id="cd32649f" />
  <typedef-decl name="rowtap_target" type-id="55e30354" id="d2503ba7" />
  <typedef-decl name="rowtap_target_access" type-id="4b4acf6e" id="04a9d67a" />
  <typedef-decl name="rowtap_target_state" type-id="95da0782" id="51cd326d" />
  <typedef-decl name="rowtap_type" type-id="cc586cf2" id="6cb24406" />
  <typedef-decl name="rowtap_value" type-id="6bc7836e" id="6d590c77" />
  <typedef-decl name="rowtap_value_state" type-id="15cedf41" id="ccafb6bd" />
  <typedef-decl name="rowtap_watermark" type-id="b1d92cc5" id="60d1dac4" />
  <typedef-decl name="rowtap_writer_stats" type-id="052f685e" id="80ef2881" />
  <typedef-decl name="size_t" type-id="f0981eeb" id="b59d7dce" />
  <typedef-decl name="uint32_t" type-id="62f1140c" id="8f92235e" />
  <typedef-decl name="uint64_t" type-id="8910171f" id="9c313c2d" />
  <union-decl name="__anonymous_union__" size-in-bits="64" is-anonymous="yes" visibility="default" id="ac5ab595">
   <data-member access="public">
    <var-decl name="integer" type-id="9da381c4" visibility="default" />
   </data-member>
   <data-member access="public">
    <var-decl name="unsigned_integer" type-id="9c313c2d" visibility="default" />
   </data-member>
   <data-member access="public">
    <var-decl name="real" type-id="a0eb0f08" visibility="default" />
   </data-member>
  </union-decl>
 </abi-instr>
</abi-corpus>
