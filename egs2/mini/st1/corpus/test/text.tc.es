f1_test0_00 Los barcos de Pedro son grandes.
f1_test0_01 Ana no vende mi coche nuevo.
f1_test0_02 No quieren vender mi mesa.
f1_test0_03 Ana no tiene mi casa.
f1_test0_04 ¿Dónde está la casa verde?
f1_test0_05 Mi hijo las tiene.
f1_test0_06 El libro de Luis no es grande.
f1_test0_07 El coche de Ana es verde.
f1_test0_08 El hombre no vende los barcos.
f1_test0_09 La mujer todavía quiere vender los coches verdes.
f1_test0_10 El niño quiere una mesa roja.
f1_test0_11 No vendemos un coche rojo.
f1_test0_12 Ana no tiene las sillas nuevas.
f2_test0_00 ¿Quién quiere mis barcos grandes?
f2_test0_01 Luis quiere comprar el barco verde.
f2_test0_02 Queremos la mesa roja.
f2_test0_03 ¿Dónde están las casas viejas de Luis?
f2_test0_04 Mi hijo ya no quiere mi coche.
f2_test0_05 Ya no compramos el libro.
f2_test0_06 Mi madre vende dos coches.
f2_test0_07 La niña no los tiene.
f2_test0_08 Pedro no las compra.
f2_test0_09 ¿Quién tiene tres libros?
f2_test0_10 Mi madre todavía quiere vender tres mesas nuevas.
f2_test0_11 Las casas del niño son viejas.
f2_test0_12 La niña tiene el coche grande de Ana.
f3_test0_00 Tengo el barco viejo de María.
f3_test0_01 El niño no compra el barco nuevo.
f3_test0_02 Tengo el barco viejo de Luis.
f3_test0_03 ¿Por qué vende Pedro mis barcos?
f3_test0_04 ¿Dónde está la casa del hombre?
f3_test0_05 El hombre tiene el barco grande.
f3_test0_06 La mesa es verde.
f3_test0_07 Ana también las compra.
f3_test0_08 Todavía las quiero vender.
f3_test0_09 ¿Dónde están los libros del niño?
f3_test0_10 La niña no tiene tres coches rojos.
f3_test0_11 La silla de la niña es roja.
f3_test0_12 Vendo tres coches verdes.
f4_test0_00 Luis no compra mis coches.
f4_test0_01 La casa no es nueva.
f4_test0_02 La mesa de Pedro es grande.
f4_test0_03 No compro la casa nueva de Pedro.
f4_test0_04 Ya no la queremos comprar.
f4_test0_05 ¿Por qué quieren el libro rojo?
f4_test0_06 Tengo el coche de Ana.
f4_test0_07 ¿Dónde está la mesa?
f4_test0_08 Compramos la mesa roja de mi hijo.
f4_test0_09 También tenemos mis coches nuevos.
f4_test0_10 Vendemos un barco grande.
f4_test0_11 La mujer no tiene el libro de Luis.
f4_test0_12 ¿Por qué compramos dos mesas verdes?
m1_test0_00 Mi madre vende la silla.
m1_test0_01 ¿Dónde está mi barco?
m1_test0_02 El niño ya no los compra.
m1_test0_03 El niño ya no vende un barco rojo.
m1_test0_04 Mi casa no es roja.
m1_test0_05 ¿Dónde están las sillas de Luis?
m1_test0_06 ¿Por qué compra María mis barcos?
m1_test0_07 Los libros de la mujer son verdes.
m1_test0_08 Los barcos de Luis no son rojos.
m1_test0_09 Venden mis sillas viejas.
m1_test0_10 La mujer quiere dos coches nuevos.
m1_test0_11 Ya no la compran.
m2_test0_00 Compran mis barcos rojos.
m2_test0_01 Tienen mis coches verdes.
m2_test0_02 ¿Por qué compramos las mesas grandes?
m2_test0_03 La casa del niño es vieja.
m2_test0_04 Los barcos de Ana no son nuevos.
m2_test0_05 Los coches de la niña son grandes.
m2_test0_06 ¿Quién quiere vender el coche rojo?
m2_test0_07 La silla de Pedro es grande.
m2_test0_08 Mi madre compra mis barcos verdes.
m2_test0_09 La silla de mi hijo es verde.
m2_test0_10 Quieren mi barco verde.
m2_test0_11 La mujer quiere tres barcos grandes.
m3_test0_00 La silla de María no es verde.
m3_test0_01 Ana ya no compra mi libro verde.
m3_test0_02 Pedro tiene los coches de Luis.
m3_test0_03 ¿Quién quiere las casas nuevas?
m3_test0_04 Vendemos tres coches viejos.
m3_test0_05 Mi casa no es verde.
m3_test0_06 Mi hijo no quiere el barco grande.
m3_test0_07 Tengo las casas de Ana.
m3_test0_08 No quieren vender un libro viejo.
m3_test0_09 Quiero una casa nueva.
m3_test0_10 Pedro también las compra.
m3_test0_11 Pedro también quiere comprar dos casas grandes.
m4_test0_00 La niña no quiere vender una mesa verde.
m4_test0_01 ¿Quién compra las casas verdes?
m4_test0_02 Las sillas son grandes.
m4_test0_03 La niña tiene una casa nueva.
m4_test0_04 La niña tiene el barco rojo.
m4_test0_05 No tienen un libro verde.
m4_test0_06 La silla de mi madre es grande.
m4_test0_07 Vendo el libro verde de Ana.
m4_test0_08 No vendo mis coches.
m4_test0_09 El coche de Pedro es nuevo.
m4_test0_10 También vendemos el barco verde de Ana.
m4_test0_11 No tengo dos barcos.
